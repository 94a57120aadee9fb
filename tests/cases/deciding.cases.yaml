# Events, targets, grants, scores, approval and redaction.

- name: each key has its type and its kind
  steps:
    - {call: evict, event_id: e1, purpose: p, meta: [1], scores: {}, facts: {}, time: 1.5, cost: 0, is: allow}
    - {call: evict, purpose: null, content: null, actor: null, is: allow}
    - {call: evict, content: a, is: deny remit.event}
    - {call: evict, purpose: 1, is: deny remit.event}
    - {call: evict, event_id: 1, is: deny remit.event}
    - {call: evict, run_id: 1, is: deny remit.event}
    - {call: evict, with: [], is: deny remit.event}
    - {call: evict, scores: low, is: deny remit.event}
    - {call: evict, facts: {vip: 1}, is: deny remit.event}
    - {call: evict, meta: {a: .nan}, is: deny remit.event}
    - {call: null, is: deny remit.event}
    - {call: [evict], is: deny remit.event}
    - {kind: thought, is: deny remit.event}
    - {kind: output, with: {}, is: deny remit.event}
    - {kind: context, failed: 1, is: deny remit.event}
    - {kind: context, content: a, is: allow}
    - {cost: -0.01, is: deny remit.event}
    - {cost: true, is: deny remit.event}
    - {cost: "1", is: deny remit.event}
    - {cost: 0, is: allow}

- name: a time is RFC 3339 or Unix seconds, even where no rule reads it
  steps:
    - {call: evict, time: "2027-01-02t10:00:00.5z", is: allow}
    - {call: evict, time: -1, is: allow}
    - {call: evict, time: "2027-01-02T10:00:00", is: deny remit.event}
    - {call: evict, time: "2027-02-30T10:00:00Z", is: deny remit.event}
    - {call: evict, time: "10", is: deny remit.event}
    - {call: evict, time: true, is: deny remit.event}
    - {call: evict, time: 1800000000000, is: deny remit.event}

- name: an absent actor is checked as an empty one
  files: {c.yaml: "{actor: {required: [id]}, tools: {t: {}}}"}
  rules: import "c.yaml" grant t
  steps:
    - {call: t, actor: {id: 1}, is: allow}
    - {call: t, is: deny remit.event}
    - {content: a, is: deny remit.event}

- name: integers stay below 2^64
  steps:
    - {call: check, with: {v: 18446744073709551615}, is: allow}
    - {call: check, with: {v: 18446744073709551616}, is: deny remit.event}
    - {call: check, with: {v: [-18446744073709551616]}, is: deny remit.event}
    - {call: check, with: {v: 1.0e+300}, is: allow}

- name: tighter bounds hold for arguments, result and content alone
  files: {c.yaml: "{bounds: {depth: 2, values: 4, bytes: 16, integer: 9}, tools: {t: {arguments: {type: object}}}}"}
  rules: import "c.yaml" grant t
  steps:
    - {call: t, with: {a: [9, -9]}, purpose: far longer than sixteen bytes, meta: [[[10]]], is: allow}
    - {call: t, with: {a: [1, 2, 3]}, is: deny remit.event}
    - {call: t, with: {a: [[]]}, is: deny remit.event}
    - {call: t, with: {a: -10}, is: deny remit.event}
    - {content: "14 characters.", is: allow}
    - {content: "14 characters\n", is: deny remit.event}
    - {answer: t, result: 10, is: deny remit.event}

- name: the first of steps 1 to 4 is the only finding
  files:
    c.yaml: "{facts: {properties: {staffed: {type: boolean}}}, tools: {t: {permissions: [a, b]}, free: {permissions: []}}}"
  rules: |
    import "c.yaml"
    grant a
    grant b when facts.staffed ?? false
    grant b when now < "1970-01-02"
    rule always on tool_call { ask }
  steps:
    - {call: other, with: {x: 1}, is: deny remit.event}
    - {call: other, with: {x: 1}, time: 0, is: deny remit.tool}
    - {call: t, with: {x: 1}, time: 86400, is: deny remit.permission}
    - {call: t, with: {x: 1}, time: 0, is: deny remit.arguments}
    - {call: t, time: 86400, is: deny remit.permission}
    - {call: t, time: 86400, facts: {staffed: true}, is: ask always}
    - {call: t, time: 0, is: ask always}
    - {call: free, time: 86400, is: ask always}
    - {answer: t, time: 86400, is: allow}

- name: an unknown grants nothing
  files: {c.yaml: "{facts: {type: object}, tools: {t: {}, never: {}}}"}
  rules: import "c.yaml" grant t when not (facts.strikes > 2)
  steps:
    - {call: t, facts: {strikes: 2}, is: allow}
    - {call: t, facts: {strikes: "2"}, is: deny remit.permission}
    - {call: t, is: deny remit.permission}
    - {call: never, is: deny remit.permission}

- name: findings go by strictness, then by rule
  rules: rule a on evict { warn ask } rule c on evict { deny } rule b on evict { ask deny }
  steps: [{call: evict, is: deny b c a b a}]

- name: a tool whose answers are remembered still tells its fields apart
  files: &without_defaults
    list.json: '[{"name": "a*"}]'
    c.yaml: |
      tools:
        charge: {arguments: {properties: {sum: {type: number}, guest: {type: string}}, required: [sum, guest]}}
        untyped: {arguments: {properties: {v: {}}, required: [v]}}
        anything: {arguments: {properties: {v: true}, required: [v]}}
        mixed: {arguments: {properties: {v: {enum: [a, b, 1]}}, required: [v]}}
        ab: {}
        feed: {}
  rules: |
    import "c.yaml" grant charge
    rule big on charge { deny when args.sum > 9 and args.guest != "bo" }
    rule who on charge { warn unless args.guest in ["al", "bo"] ask when args.guest starts with "x" }
  steps:
    - {call: charge, with: {sum: 9, guest: al}, is: allow}
    - {call: charge, with: {sum: 9, guest: al}, is: allow}
    - {call: charge, with: {sum: 9.5, guest: al}, is: deny big}
    - {call: charge, with: {sum: 10, guest: bo}, is: allow}
    - {call: charge, with: {sum: 11, guest: al}, is: deny big}
    - {call: charge, with: {sum: 1, guest: cy}, is: allow who}
    - {call: charge, with: {sum: 2, guest: cy}, is: allow who}
    - {call: charge, with: {sum: 1, guest: xi}, is: ask who who}
    - {call: charge, with: {sum: 2, guest: xi}, is: ask who who}
    - {approve: 9, is: allow who}
    - {call: charge, with: {sum: 9, guest: al}, time: soon, is: deny remit.event}
    - {call: charge, with: {sum: -.inf, guest: al}, is: deny remit.event}
    - {call: charge, with: {sum: -18446744073709551616, guest: al}, is: deny remit.event}
    - {call: charge, with: {sum: true, guest: al}, is: deny remit.arguments}
    - {call: charge, with: {sum: 9, guest: al}, kind: input, is: deny remit.event}

- name: remembered answers tell which test held, and never skip a limit
  files: *without_defaults
  rules: |
    import "c.yaml" grant charge, ab
    rule r on charge { deny when args.sum > 9 deny unless args.guest == "al" }
    rule once on ab { limit 2 calls per run }
  steps:
    - {call: charge, with: {sum: 1, guest: al}, is: allow}
    - {call: charge, with: {sum: 1, guest: al}, is: allow}
    - {call: charge, with: {sum: 10, guest: bo}, is: deny r r}
    - {call: charge, with: {sum: 10, guest: bo}, is: deny r r}
    - {call: ab, is: allow}
    - {call: ab, is: allow}
    - {call: ab, is: deny once}

- name: answers are not remembered where a field may have another type
  files: *without_defaults
  rules: |
    import "c.yaml" grant untyped, anything, mixed
    rule n on untyped, anything { deny when args.v > 5 }
    rule s on mixed { deny when args.v == "a" }
  steps:
    - {call: untyped, with: {v: 1}, is: allow}
    - {call: untyped, with: {v: 1}, is: allow}
    - {call: untyped, with: {v: true}, is: deny n}
    - {call: anything, with: {v: 1}, is: allow}
    - {call: anything, with: {v: 1}, is: allow}
    - {call: anything, with: {v: true}, is: deny n}
    - {call: mixed, with: {v: b}, is: allow}
    - {call: mixed, with: {v: b}, is: allow}
    - {call: mixed, with: {v: 1}, is: deny s}

- name: a name in quotes is no glob, and the parts of a glob do not overlap
  files: *without_defaults
  rules: |
    import "c.yaml" import "list.json" grant ab, "a*" default ask
    rule r on tool_call except "a*", c*g*e, *e*ed { deny }
  steps:
    - {call: "a*", is: allow}
    - {call: ab, is: deny r}
    - {call: cge, is: ask remit.tool}
    - {call: ce, is: deny r remit.tool}
    - {call: eed, is: ask remit.tool}
    - {call: bed, is: deny r remit.tool}

- name: what each target selects
  rules: |
    group money = charge, bill
    group desk = money, "evict"
    rule group_ on desk except bill { warn }
    rule glob on post.* except effect read { warn }
    rule middle on *e*t*, review* { warn }
    rule sends on effect send { warn }
    rule answers on result of money, result of effect destructive { warn }
    rule reports on any except tool_call, context { warn }
  steps:
    - {call: charge, with: {sum: 1, guest: a}, is: allow group_ sends}
    - {call: bill, with: {guest: a}, is: allow}
    - {call: evict, is: allow group_ middle}
    - {call: post.card, with: {to: a}, is: allow glob sends}
    - {call: post.collect, is: allow middle}
    - {call: review, is: allow middle}
    - {answer: bill, is: allow answers}
    - {answer: evict, is: allow answers}
    - {answer: review, is: allow}
    - {answer: leaflet, is: allow answers}
    - {content: a, is: allow reports}
    - {kind: context, content: a, is: deny remit.event}

- name: an unlisted tool has every effect but read, and no effect excuses it
  rules: |
    default ask
    rule reads on effect read { warn }
    rule wrecks on effect destructive { warn }
    rule rest on tool_call except effect write, post.* { warn }
    rule long on book, b*k { deny when args.nights > 9 }
  steps:
    - {call: sweep, is: ask remit.tool rest wrecks}
    - {call: post.parcel, is: ask remit.tool wrecks}
    - {call: bk, with: {nights: 9}, is: ask remit.tool rest wrecks}
    - {call: bank, with: {nights: "9"}, is: deny long remit.tool rest wrecks}
    - {call: banks, is: ask remit.tool rest wrecks}
    - {approve: 1, is: allow rest wrecks}

- name: a rule's when joins each clause
  rules: rule r on check when args.v > 0 { deny when args.s == "x" if unknown ask ask when args.s == "y" }
  steps:
    - {call: check, with: {v: 0, s: x}, is: allow}
    - {call: check, with: {v: 1, s: x}, is: deny r}
    - {call: check, with: {s: x}, is: ask r}
    - {call: check, with: {s: y}, is: ask r}
    - {call: check, is: allow}

- name: imports join once, by paths from the importing file
  files:
    lib/a.remit: import "../c.yaml" import "b.remit" let most = 1
    lib/b.remit: import "../c.yaml" as old rule once on t, old.t { limit most calls per run }
    ./c.yaml: "tools: {t: {}}"
  rules: import "lib/a.remit" import "./lib/b.remit" import "c.yaml" grant t, old.t
  steps:
    - {call: old.t, is: allow}
    - {call: t, is: deny once}

- name: a deny that wants only a score asks, and any other unknown denies
  rules: |
    score fraud in 0..1 "?"
    score tone in ["calm", "curt", "angry"] "?"
    rule mixed on check { deny when fraud > 0.5 and args.v > 0 }
    rule both on evict { deny when tone > "curt" or fraud >= 0.9 }
  steps:
    - {call: check, with: {v: 0}, is: allow}
    - {call: check, with: {v: 1}, is: ask mixed, needs: [fraud]}
    - {call: check, is: deny mixed}
    - {call: check, scores: {fraud: 0}, is: allow}
    - {call: check, with: {v: 1}, scores: {fraud: 1}, is: deny mixed}
    - {call: check, with: {v: 1}, scores: {fraud: 1.01}, is: ask mixed, needs: [fraud]}
    - {call: check, with: {v: 1}, scores: {fraud: -0.1}, is: ask mixed, needs: [fraud]}
    - {call: check, with: {v: 1}, scores: {fraud: false}, is: ask mixed, needs: [fraud]}
    - {call: evict, scores: {other: 1}, is: ask both, needs: [fraud, tone]}
    - {call: evict, scores: {tone: curt}, is: ask both, needs: [fraud]}
    - {call: evict, scores: {tone: Calm, fraud: 0}, is: ask both, needs: [tone]}
    - {call: evict, scores: {tone: angry}, is: deny both}
    - {call: evict, scores: {tone: calm, fraud: 0.89}, is: allow}

- name: every kind of clause names the score that it wants
  rules: |
    score fraud in 0..1 "?"
    rule trial on evict { warn when fraud > 0.5 }
    rule note on input { mark shady when fraud > 0.5 }
    rule hide on output when fraud > 0.5 { redact content }
    rule stop on bill { deny when marked(shady) }
  steps:
    - {call: evict, is: allow trial, needs: [fraud]}
    - {kind: output, content: a, is: allow, needs: [fraud], redactions: [{path: /content}]}
    - {kind: output, content: a, scores: {fraud: 0}, is: allow}
    - {content: a, is: allow, needs: [fraud]}
    - {call: bill, with: {guest: a}, is: deny stop}

- name: an approval is bound to its event, but for time, scores, facts and meta
  rules: score fraud in 0..1 "?" rule r on charge { ask deny when fraud > 0.5 }
  steps:
    - {call: charge, with: {sum: 1, guest: a}, event_id: e1, is: ask r r, needs: [fraud]}
    - {approve: 1, run_id: two, is: deny remit.approval}
    - {approve: 1, event_id: e2, is: deny remit.approval}
    - {approve: 1, actor: {id: b}, is: deny remit.approval}
    - {approve: 1, purpose: more, is: deny remit.approval}
    - {approve: 1, with: {sum: .nan, guest: a}, is: deny remit.approval}
    - {approve: 1, scores: {fraud: 0.6}, is: deny r}
    - {approve: 1, time: never, is: deny remit.event}
    - {approve: 1, with: {guest: a, sum: 1}, time: 5, facts: {vip: true}, meta: 1, is: allow}
    - {approve: 7, is: deny remit.approval}
    - {approve: 9, is: deny remit.approval}

- name: what was waived stays waived, clause by clause
  rules: rule note on input { mark busy } rule r on evict { ask ask when marked(busy) }
  steps:
    - {call: evict, is: ask r}
    - {content: a, is: allow}
    - {approve: 1, is: ask r}
    - {approve: 3, is: allow}

- name: a warning that was shown waives nothing
  rules: rule r on evict { ask warn }
  steps:
    - {call: evict, is: ask r r}
    - {approve: 1, is: allow r}

- name: an approved call makes its changes, and an approved report does not make them again
  rules: |
    rule spend on usage { limit 1 of cost per run else ask limit 3 of cost per run }
    rule count on input { ask remember seen["n"] = (seen["n"] ?? 0) + 1 }
    rule once on evict { ask deny when marked(done) or (seen["n"] ?? 0) > 1 mark done }
  steps:
    - {cost: 2, is: ask spend}
    - {approve: 1, is: allow}
    - {cost: 1, is: ask spend}
    - {content: a, is: ask count}
    - {approve: 4, is: allow}
    - {call: evict, is: ask once}
    - {call: evict, is: ask once}
    - {approve: 6, is: allow}
    - {approve: 7, is: deny once}

- name: redact lists matches in code points, whatever the verdict
  rules: 'rule cards on any { redact /\d{4}/ } rule no on evict { deny }'
  steps:
    - {content: "é😀 1234 5678", is: allow, redactions: [{path: /content, start: 3, end: 7}, {path: /content, start: 8, end: 12}]}
    - {content: "123", is: allow}
    - {content: "pin １２３４", is: allow, redactions: [{path: /content}]}
    - {call: evict, purpose: "1234", is: deny no, redactions: [{path: /purpose, start: 0, end: 4}]}
    - {call: check, with: {v: {a/b~: [x, "1234"]}}, is: allow, redactions: [{path: /arguments/v/a~1b~0/1, start: 0, end: 4}]}
    - {call: check, with: {v: 1234}, is: allow, redactions: [{path: /arguments/v}]}
    - {call: check, with: {v: {"1234": a}}, is: allow, redactions: [{path: /arguments/v}]}
    - {call: check, with: {w: "1234"}, is: deny remit.arguments, redactions: [{path: /arguments/w, start: 0, end: 4}]}
    - {answer: x, result: [.nan], is: deny remit.event, redactions: [{path: /result}]}

- name: redact lists a field that is there
  rules: 'rule pet on book { redact args.extras.pet redact args.guest } rule first on post.letter { redact args.to[0] redact [] }'
  steps:
    - {call: book, with: {nights: 1, extras: {pet: cat}}, is: allow, redactions: [{path: /arguments/extras/pet}]}
    - {call: book, with: {nights: 1, extras: {}}, is: allow}
    - {call: book, with: {nights: 1, extras: cat}, is: deny remit.arguments, redactions: [{path: /arguments/extras}]}
    - {call: post.letter, with: {to: [a, b]}, is: allow, redactions: [{path: /arguments/to/0}]}
    - {call: post.letter, with: {to: []}, is: allow}

- name: an error is not held to the schema of a success
  rules: 'rule text on result of bill { warn when content contains "down" } rule owed on result of bill { warn when (result.owed ?? 0) > 5 }'
  steps:
    - {answer: bill, result: {error: down}, failed: true, is: allow owed text}
    - {answer: bill, result: {error: busy}, failed: true, is: allow owed}
    - {answer: bill, result: {error: busy}, is: deny remit.result}
