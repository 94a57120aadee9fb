"""`remit run`."""

import sys

import click

import remit
from remit.cli.options import baseline_option
from remit.cli.traffic import Traffic, traffic_options
from remit.logs import LINES


@click.command("run")
@click.argument("ruleset")
@traffic_options
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "jsonl"]),
    default="text",
    help="A summary for people (the default), or one decision for each event.",
)
@click.option("--approve", is_flag=True, help="Let each ask go ahead. It is still printed as ask.")
@click.option("--fail-on", type=click.Choice(["ask", "deny"]), help="Exit with 1 on this verdict, or a stricter one.")
@click.option("--control", is_flag=True, help="As a co-process, also take approve, end_run and expire lines.")
@baseline_option
def command(
    ruleset: str, traffic: Traffic, output: str, approve: bool, fail_on: str | None, control: bool, baseline: str | None
) -> None:
    """Decide events with a ruleset or a plan.

    EVENTS are files with one event a line, perhaps gzipped, or - for standard input.
    """
    from remit.hosts.coprocess import Coprocess
    from remit.replay import Replay
    from remit.reports.decision_lines import decision_line
    from remit.reports.run_summary import Summary
    from remit_engine import STRICTNESS, Verdict

    if control and (output != "jsonl" or approve or traffic != Traffic(traffic.paths)):
        raise click.UsageError("--control needs --format jsonl, and no option that fills in or approves events.")
    if control:
        traffic = traffic._replace(log_format=LINES)
    policy = remit.load(ruleset, baseline)
    replay = Replay(policy.evaluator, approve=approve)
    coprocess, summary = Coprocess(replay), Summary(policy)
    verdicts = dict.fromkeys(Verdict, 0)
    write = sys.stdout.write

    with traffic.reading(policy.plan, prints=output == "jsonl") as entries:
        for entry in entries:
            if control:
                decision, line = coprocess.answer(entry)
                write(line)
            else:
                decision = replay.decide(entry)
                if output == "jsonl":
                    write(decision_line(entry, decision))
                elif decision.findings:
                    summary.add(entry, decision)
            if decision is not None:
                verdicts[decision.verdict] += 1

    if output == "text":
        click.echo("\n".join(summary.lines(verdicts)))
    if fail_on and any(total and STRICTNESS[verdict] >= STRICTNESS[fail_on] for verdict, total in verdicts.items()):
        sys.exit(1)
