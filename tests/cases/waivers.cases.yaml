- name: a waiver lifts its own rule's asks until its time, and no deny
  rules: |
    rule long on book { ask when args.nights > 7  deny when args.nights > 30  warn when args.nights > 9 }
    rule suite on book { ask when args.room == "suite" }
    waive long when args.guest == "ann" until "2027-03-01" because "A regular."
  steps:
    - {call: book, with: {nights: 10}, time: "2027-02-28T23:59:59Z", is: allow long}
    - {call: book, with: {nights: 8, guest: bob}, time: 0, is: ask long}
    - {call: book, with: {nights: 8, room: suite}, time: 0, is: ask suite}
    - {approve: 3, is: allow}
    - {call: book, with: {nights: 31}, time: 0, is: deny long long}
    - {call: book, with: {nights: 8}, time: "2027-03-01T00:00:00Z", is: ask long}
    - {call: book, with: {nights: 8}, is: deny remit.event}

- name: a waiver in doubt lifts nothing, but it lifts an ask in doubt
  rules: |
    rule odd on check { ask when number(args.s) > 0 }
    waive odd when args.v > 5 because "Large."
  steps:
    - {call: check, with: {s: x, v: many}, is: ask odd}
    - {call: check, with: {s: x, v: 6}, is: allow}

- name: a waiver lifts no ask that stands for a deny, or that needs names
  rules: |
    score risk in 0..1 "?"
    rule mixed on check, evict, review {
      ask
      deny when tool == "check" and number(args.s ?? "") > 0 if unknown ask
      deny when tool == "review" and risk > 0.5
      ask 1 of "managers" when tool == "evict"
    }
    waive mixed when true because "Always."
  steps:
    - {call: check, with: {s: "0"}, is: allow}
    - {call: check, with: {s: x}, is: ask mixed}
    - {call: review, is: ask mixed, needs: [risk]}
    - {call: evict, is: ask mixed}

- name: a waived limit still counts
  rules: |
    rule spend on charge { limit 10 of args.sum per run else ask  limit 25 of args.sum per run }
    waive spend when args.guest == "ann" because "A regular."
  steps:
    - {call: charge, with: {sum: 20, guest: ann}, is: allow}
    - {call: charge, with: {sum: 1, guest: bob}, is: ask spend}
    - {call: charge, with: {sum: 6, guest: ann}, is: deny spend}

- name: a waiver is checked and applied only on its targets
  rules: |
    default ask
    rule care on tool_call, context { ask }
    waive care on charge when args.sum < 5 because "Small."
    waive care on post.*, effect destructive when true because "Ours."
    waive care on result of bill when has(result) and result.owed == 0 because "Settled."
  steps:
    - {call: charge, with: {sum: 4, guest: ann}, is: allow}
    - {call: review, is: ask care}
    - {call: evict, is: allow}
    - {call: unheard_of, is: ask care remit.tool}
    - {call: post.pigeon, is: ask remit.tool}
    - {answer: bill, result: {owed: 0}, is: allow}
    - {answer: review, result: {}, is: ask care}

- name: a waiver in another file reads marks and scores
  files:
    t.yaml: "tools: {go: {}}"
    shared.remit: 'import "t.yaml" grant go rule care on go { ask } rule note on input { mark greeted }'
  rules: |
    import "shared.remit"
    score risk in 0..1 "?"
    waive care when marked(greeted) and risk < 0.5 because "Safe."
  steps:
    - {call: go, is: ask care}
    - {content: hello, is: allow}
    - {call: go, is: ask care, needs: [risk]}
    - {call: go, scores: {risk: 0.1}, is: allow}

- name: a waiver of the question about a tool that is not listed
  rules: |
    default ask
    rule once on tool_call { mark used with tool }
    rule care on effect send { ask when tool ends with ".pigeon" }
    waive remit.tool when marked(used, tool) because "Approved before."
  steps:
    - {call: unheard_of, is: ask remit.tool}
    - {approve: 1, is: allow}
    - {call: unheard_of, is: allow}
    - {call: post.pigeon, is: ask care remit.tool}
    - {approve: 4, is: allow}
    - {call: post.pigeon, is: ask care}

- {name: a waiver of unlisted tools that are denied, rules: 'waive remit.tool when true because "x"', wrong: '', right: 'default ask', codes: E218}
- {name: a waiver of no rule, rules: 'rule long on book { ask }', wrong: 'waive lnog when true because "x"', right: 'waive long when true because "x"', codes: E217, says: 'did you mean `long`?'}
- {name: a waiver of named approvers, rules: 'waive r when true because "x"', wrong: 'rule r on book { ask 1 of "a" deny when true if unknown ask }', right: 'rule r on book { limit 1 calls per run else ask }', codes: E218}
- {name: a waiver on another tool, rules: 'rule r on book { ask }', wrong: 'waive r on evict when true because "x"', right: 'waive r on effect write when true because "x"', codes: E208}
- {name: a waiver on calls of a rule on results, rules: 'rule r on result of bill { ask }', wrong: 'waive r on bill when true because "x"', right: 'waive r on context when has(result) and result.owed > 0 because "x"', codes: E208}
- {name: a waiver must fit each tool, rules: 'rule r on book, charge { ask }', wrong: 'waive r when args.sum < 5 because "x"', right: 'waive r on charge when args.sum < 5 because "x"', codes: E302}
- {name: a waiver until no date, rules: 'rule r on book { ask }', wrong: 'waive r when true until "2027-02-30" because "x"', right: 'waive r when true until "2027-02-28T10:00:00+01:00" because "x"', codes: E306}
- {name: a waiver until a time that moves, rules: 'rule r on book { ask }', wrong: 'waive r when true until now + 1d because "x"', right: 'waive r when true until time("2027-01-01") + 1d because "x"', codes: E306}
- {name: nobody to approve, wrong: 'rule r on book { ask 0 of "a" ask 1.5 of "a" ask 1 of "" }', right: 'rule r on book { ask 1 of "a" }', codes: E314 E314 E314}
- {name: an exception that is no name, wrong: 'rule r on book { ask 1 of "a" except args.nights }', right: 'rule r on book { ask 1 of "a" except [args.guest] }', codes: E301}
- {name: an exception that may be absent, wrong: 'rule r on book { ask 1 of "a" except actor.id }', right: 'rule r on book { ask 1 of "a" except actor.id when has(actor.id) }', codes: E303}
