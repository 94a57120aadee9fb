"""Strategies that write rulesets as text, with any spacing and a comment between any two tokens."""

from hypothesis import strategies as st

CATALOGUE = """
actor: {type: object, properties: {id: {type: string}}, required: [id]}
tools:
  pay:
    effect: write
    arguments: &arguments
      type: object
      properties: {amount: {type: number}, from: {type: string}, to: {type: array, items: {type: string}}, limit: {}}
      required: [amount, from, to]
  mail.send: {effect: send, arguments: *arguments}
  odd name: {effect: destructive, arguments: *arguments}
"""

# A word in capitals is one of the keys. The first choice for each leads to an end. In a literal, `·` is a space.
WELL_TYPED = {
    "FILE": ["HEAD RULE", "HEAD RULE RULE", "RULE HEAD EXTRA RULE", "EXTRA HEAD RULE"],
    "HEAD": [
        'import "tools.yaml" import std . pii let big ( a , b ) = a > b + NUM group risky = pay , effect send '
        'score risk in [ "low" , "high" , ] "How·risky?" grant pay , "odd·name" '
        'rule notes on input , result of risky { mark seen mark said with content remember total [ "k" ] = 1 }'
    ],
    "EXTRA": [
        "default ask",
        "let NEW = BOOL",
        "let NEW = NUM",
        "let NEW = LIST",
        'grant mail.send when actor . id != "a" and ( actor . id != "b" or true )',
        'score NEW in - 1 .. 2.50 "?"',
        'import "more.yaml" as more',
        "rule NEW on any { }",
        "rule NEW on output , usage { limit 2.00 of cost per month }",
    ],
    "RULE": ["rule NEW on TARGETS { CLAUSES }", "rule NEW on TARGETS when BOOL { CLAUSES }"],
    "TARGETS": ["pay", "risky , mail.*", 'tool_call except "odd·name" , effect send', "* , effect write"],
    "CLAUSES": ["CLAUSE", "CLAUSE CLAUSES"],
    "CLAUSE": [
        "deny",
        "ask WHEN",
        "warn WHEN because TEXT",
        "deny WHEN if unknown ask because TEXT",
        "deny WHEN if unknown ask",
        "ask because TEXT",
        "limit NUM calls per 24h",
        "limit NUM of NUM per fixed 1_0s by STR , actor . id else ask because TEXT",
        "limit 5 events per day by STR else warn",
        "mark seen WHEN",
        "mark said with STR WHEN",
        "unmark said with LIST",
        "remember total [ STR ] = NUM WHEN",
        "redact pii . card",
    ],
    "WHEN": ["when BOOL", "unless BOOL", 'when risk >= "high" or marked ( seen ) or marked ( said , STR )'],
    "BOOL": [
        "true",
        "BOOL and BOOL",
        "BOOL or BOOL or BOOL",
        "not BOOL",
        "( BOOL )",
        "NUM <= NUM",
        "( BOOL ) == ( BOOL )",
        "STR not in LIST",
        "STR starts with STR",
        "STR matches /a·#·\\/b/i",
        "big ( args . amount , args . amount , )",
        "has ( args . limit )",
        "any ( NEW == STR for NEW in LIST if BOOL )",
        "all ( [ BOOL for NEW in LIST ] )",
    ],
    "NUM": [
        "args . amount",
        "1_000.50",
        "NUM + NUM",
        "NUM - ( NUM )",
        "NUM * NUM",
        "- NUM",
        "( args . limit ?? ( NUM ) )",
        "len ( LIST )",
        '{ "a" : NUM , TEXT : NUM , } [ STR ]',
        'sum ( [ NUM , { "a" : 1 } . a ] )',
    ],
    "STR": ["args . from", "TEXT", "lower ( STR )", "STR + STR", "( LIST ) [ 0 ]", "replace ( STR , /x/ , STR )"],
    "LIST": ["args . to", "[ STR ]", "[ STR , STR , STR , ]", "LIST + LIST", "[ STR for NEW in LIST ]"],
    "TEXT": ['"x"', '"#·\\u00e9\\n"', '"漢字·é"', '"' + "long·" * 12 + '"', '"' + "longer·" * 20 + '"'],
}

# Any expression at all, for the printer's parentheses.
ANY_EXPRESSION = {
    "FILE": ["let x = ( E )"],
    "E": [
        *("a", "when", "1", "5m", '"s"', "/p/", "false", "[ ]", "{ }", "f ( )"),
        *(
            f"( E ) {operator} ( E )"
            for operator in ("or", "and", "==", "not in", "not from", "strictly under", "??", "+", "-", "*")
        ),
        *("not ( E )", "- ( E )", "( E ) . f", "( E ) [ E ]", "( E ) ( E )", "f ( E , E )", '{ "k" : E }'),
        *("( E , E )", "[ E for x in E for y in E if E ]"),
        *("[ E , E ]", "[ E for x in E if E ]", "f ( E for x in E )", "f ( [ E for x in E ] , E )"),
    ],
}

# Statements that need not type-check.
ANY_STATEMENT = ANY_EXPRESSION | {
    "FILE": [
        'origin o = input , p , result of a.* , fields in result . a [ "b-c" ] of effect read origin p += o',
        'waive r on a , result of b when E until E because "x"',
        'waive r when E because "x"',
        'rule r on a { ask 2 of "g" except E when E because "x" ask 1 of "g" limit 1 calls per day in "UTC" by E }',
        "rule r on a { mark m with E for 1h when E remember n [ E ] = E for x in E if E for y in E for 2d unless E }",
    ]
}

_GAPS = [" "] * 8 + ["\n", "\n\n\n", "\t ", "\r\n", " # one\n", "\n  # own line \n", " #\n\n#  two\n# three\n\n"]


@st.composite
def tokens(draw, grammar, depth=7):
    names = []

    def expand(words, depth):
        variable = f"v{len(names)}"
        names.append(variable)
        for word in words.split():
            if word in grammar:
                yield from expand(draw(st.sampled_from(grammar[word])) if depth > 0 else grammar[word][0], depth - 1)
            else:
                yield variable if word == "NEW" else word.replace("·", " ")

    return list(expand("FILE", depth))


@st.composite
def texts(draw, grammar):
    chance = draw(st.randoms(use_true_random=True))
    gaps = _GAPS + [" "] * draw(st.sampled_from([0, 50, 1000]))
    return "".join(chance.choice(gaps) + token for token in draw(tokens(grammar))) + chance.choice(["", *_GAPS])
