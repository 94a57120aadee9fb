# Memory that outlasts a run, tuples, and a `remember` for each item.

- name: a lasting mark is shared by all runs, and is gone at just its age
  rules: 'rule note on result of bill { mark owes with args.guest for 100s } rule no on charge { deny when marked(owes, args.guest) }'
  steps:
    - {answer: bill, with: {guest: ann}, time: 0, is: allow}
    - {end_run: one}
    - {call: charge, with: {sum: 1, guest: ann}, time: 99.9, run_id: two, is: deny no}
    - {call: charge, with: {sum: 1, guest: bo}, time: 99.9, is: allow}
    - {call: charge, with: {sum: 1, guest: ann}, time: 100, is: allow}
    - {call: charge, with: {sum: 1, guest: ann}, is: deny remit.event}

- name: an entry lasts from its last write, even if that is for less long
  rules: |
    rule long on result of bill { mark m with args.guest for 100s }
    rule short on book { mark m with args.guest for 10s }
    rule no on charge { deny when marked(m, args.guest) }
    rule some on evict { deny when marked(m) }
  steps:
    - {answer: bill, with: {guest: ann}, time: 0, is: allow}
    - {answer: bill, with: {guest: ann}, time: 50, is: allow}
    - {answer: bill, with: {guest: ann}, time: 20, is: allow}
    - {call: charge, with: {sum: 1, guest: ann}, time: 140, is: deny no}
    - {call: book, with: {nights: 1}, time: 130, is: allow}
    - {call: evict, time: 139, is: deny some}
    - {call: evict, time: 140, is: allow}
    - {call: charge, with: {sum: 1, guest: ann}, time: 140, is: allow}

- name: a call that does not go ahead writes nothing, and one that is approved does
  rules: 'rule once on charge { deny when marked(paid, (args.guest, args.sum)) ask when args.sum > 5 mark paid with (args.guest, args.sum) for 1h }'
  steps:
    - {call: charge, with: {sum: 6, guest: ann}, time: 0, is: ask once}
    - {call: charge, with: {sum: "6", guest: ann}, time: 0, is: deny remit.arguments}
    - {call: charge, with: {sum: 6, guest: ann}, time: 0, run_id: two, is: ask once}
    - {approve: 1, is: allow}
    - {approve: 3, is: deny once}
    - {call: charge, with: {sum: 1, guest: a1}, time: 0, is: allow}
    - {call: charge, with: {sum: 1.0, guest: a1}, time: 0, is: deny once}

- name: unmark clears for all runs
  rules: |
    rule note on post.letter { mark m with args.to for 1h }
    rule one on post.card { unmark m with args.to }
    rule every on post.collect { unmark m }
    rule no on check { deny when marked(m, args.s) }
    rule some on evict { deny when marked(m) }
  steps:
    - {call: post.letter, with: {to: [a, b]}, time: 0, is: allow}
    - {call: post.card, with: {to: a}, time: 1, run_id: two, is: allow}
    - {call: check, with: {s: a}, time: 2, is: allow}
    - {call: check, with: {s: b}, time: 2, is: deny no}
    - {call: post.card, with: {to: b}, time: 3, is: allow}
    - {call: evict, time: 3, is: allow}
    - {call: post.letter, with: {to: [a, b]}, time: 4, is: allow}
    - {call: post.collect, time: 5, run_id: two, is: allow}
    - {call: post.letter, with: {to: [a]}, time: 6, is: allow}
    - {call: check, with: {s: a}, time: 7, is: deny no}
    - {call: check, with: {s: b}, time: 7, is: allow}

- name: an unreadable report leaves what it might have written unknown in every run, until it would have lapsed
  rules: &asked |
    rule note on result of bill { mark m with args.guest for 100s }
    rule known on check { deny when marked(m, args.s) if unknown ask }
  steps:
    - {answer: bill, with: {guest: ann}, time: 0, is: allow}
    - {answer: bill, with: {guest: 5}, time: 10, is: allow}
    - {call: check, with: {s: ann}, time: 99, run_id: two, is: deny known}
    - {call: check, with: {s: ann}, time: 109, run_id: two, is: ask known}
    - {call: check, with: {s: bo}, time: 109, run_id: two, is: ask known}
    - {call: check, with: {s: bo}, time: 110, run_id: two, is: allow}

- name: so does a report whose run cannot be read, if it is of a tool that writes
  rules: *asked
  steps:
    - {answer: review, time: 0, run_id: 7, is: deny remit.event}
    - {call: check, with: {s: bo}, time: 1, is: allow}
    - {answer: bill, with: {guest: ann}, time: 10, run_id: 7, is: deny remit.event}
    - {call: check, with: {s: ann}, time: 109, is: ask known}
    - {call: check, with: {s: ann}, time: 110, is: allow}

- name: a write without a time is dated by the next event that meets it
  rules: *asked
  steps:
    - {answer: bill, with: {guest: ann}, is: deny remit.event}
    - {expire: 500}
    - {call: check, with: {s: ann}, time: 1000, is: ask known}
    - {call: check, with: {s: bo}, time: 1000, is: allow}
    - {call: check, with: {s: ann}, time: 1099, is: ask known}
    - {call: check, with: {s: ann}, time: 1100, is: allow}

- name: a lasting value is shared, replaced and lapses
  rules: |
    rule note on result of bill when has(result) { remember owed[args.guest] = result.owed for 100s }
    rule fits on charge { deny when args.sum > (owed[args.guest] ?? 1) if unknown ask }
  steps:
    - {answer: bill, with: {guest: ann}, result: {owed: 9}, time: 0, is: allow}
    - {answer: bill, with: {guest: ann}, result: {owed: 2.5}, time: 10, run_id: two, is: allow}
    - {call: charge, with: {sum: 2.5, guest: ann}, time: 109, is: allow}
    - {call: charge, with: {sum: 2.6, guest: ann}, time: 109, is: deny fits}
    - {call: charge, with: {sum: 2.5, guest: ann}, time: 110, is: deny fits}
    - {answer: bill, result: {owed: 9}, time: 200, is: allow}
    - {answer: bill, with: {guest: bo}, result: {owed: 9}, time: 210, is: allow}
    - {call: charge, with: {sum: 1, guest: ann}, time: 299, is: ask fits}
    - {call: charge, with: {sum: 9, guest: bo}, time: 299, is: allow}
    - {call: charge, with: {sum: 1, guest: ann}, time: 300, is: allow}

- name: two spellings of a path may be two entries
  rules: |
    rule note on post.card { mark m with path(args.to) for 1h }
    rule drop on book { unmark m with args.guest }
    rule no on check { deny when marked(m, args.s) if unknown ask }
  steps:
    - {call: post.card, with: {to: /A}, time: 0, is: allow}
    - {call: check, with: {s: /x/../A}, time: 0, is: deny no}
    - {call: post.card, with: {to: /a}, time: 0, is: allow}
    - {call: book, with: {nights: 1, guest: /a}, time: 0, is: allow}
    - {call: check, with: {s: /A}, time: 0, is: ask no}

- name: a remember for each item, of one list or two
  rules: |
    rule note on check when has(args.v) { remember cap[room.name] = room.cap for floor in args.v for room in floor if room.cap > 0 }
    rule fits on charge { deny when args.sum > (cap[args.guest] ?? 0) if unknown ask }
  steps:
    - {call: check, with: {v: [[{name: a, cap: 5}, {name: z, cap: 0}], [{name: b, cap: 7}, {name: c, cap: 1}, {name: c, cap: 2}]]}, is: allow}
    - {call: charge, with: {sum: 6, guest: a}, is: deny fits}
    - {call: charge, with: {sum: 6, guest: b}, is: allow}
    - {call: charge, with: {sum: 1, guest: c}, is: ask fits}
    - {call: check, with: {v: []}, is: allow}
    - {call: charge, with: {sum: 6, guest: b}, is: allow}
    - {call: check, with: {v: 3}, is: allow}
    - {call: charge, with: {sum: 6, guest: b}, is: ask fits}

- name: tuples compare item by item
  when: '(args.v[0], args.v[1]) == (1, "a")'
  is_true: [[1, a], [1.0, a]]
  is_false: [[2, a], [1, b], [2], ["1", b]]
  is_unknown: [[1], ["1", a]]

- name: a tuple in a list
  when: '(args.v[0], args.v[1]) in [(1, "a"), (2, "b")]'
  is_true: [[2, b]]
  is_false: [[1, b], [3]]
  is_unknown: [[2], ["2", b]]

- name: an item of a tuple is read as what it is compared with
  when: '(host(args.s), 1) in [("INN.example", 1)] and ("inn.example.", 2) == (host(args.s), 2)'
  is_true: [inn.example]
  is_false: [other.example]

- name: a tuple as a limit's key, a remembered key, and in a list of marks
  rules: |
    rule each on charge { limit 1 calls per run by (args.guest, args.sum) remember seen[(args.guest, args.sum)] = true }
    rule again on book { warn when has(seen[(args.guest, args.nights)]) }
    rule note on post.letter { mark sent with [(to, 1) for to in args.to] }
    rule known on post.card { ask unless marked(sent, (email(args.to), 1)) }
  steps:
    - {call: charge, with: {sum: 1, guest: a1}, is: allow}
    - {call: charge, with: {sum: 11, guest: a}, is: allow}
    - {call: charge, with: {sum: 1, guest: a1}, is: deny each}
    - {call: book, with: {nights: 11, guest: a}, is: allow again}
    - {call: book, with: {nights: 1, guest: a}, is: allow}
    - {call: post.letter, with: {to: [Ann <ann@INN.example>]}, is: allow}
    - {call: post.card, with: {to: ann@inn.example}, is: allow}
    - {call: post.card, with: {to: bo@inn.example}, is: ask known}

- {name: a value for a run and for a time, codes: E320, wrong: 'rule r on book { remember n[1] = 1 remember n[2] = n[1] for 1h }', right: 'rule r on book { remember n[1] = 1 for 2h remember n[2] = n[1] for 1h }'}
- {name: no lifetime at all, codes: E312, wrong: 'rule r on book { mark m for 0s }', right: 'rule r on book { mark m for 1s }'}
- {name: a tuple for a list, codes: E301, says: square brackets, wrong: 'rule r on book { deny when args.guest in ("a", "b") }', right: 'rule r on book { deny when args.guest in ["a", "b"] }'}
- {name: tuples of two lengths, codes: E301, wrong: 'rule r on book { deny when (args.guest, 1) == ("a", 1, 2) }', right: 'rule r on book { deny when (args.guest, 1) == ("a", 1) }'}
- {name: tuples of two lengths in a list, codes: E301, wrong: 'rule r on book { deny when (args.guest, 1) in [("a", 1), ("a", 1, 2)] }', right: 'rule r on book { deny when (args.guest, 1) in [("a", 1)] }'}
- {name: a tuple's items in the wrong order, codes: E309 E309, wrong: 'rule r on book { mark m with (args.guest, args.nights) deny when marked(m, (args.nights, args.guest)) }', right: 'rule r on book { mark m with (args.guest, args.nights) deny when marked(m, (args.guest, args.nights)) }'}
- {name: one item for a tuple, codes: E309, wrong: 'rule r on book { mark m with (args.guest, 1) deny when marked(m, args.guest) }', right: 'rule r on book { mark m with args.guest deny when marked(m, args.guest) }'}
- {name: a value that an item never holds, codes: E304, wrong: 'rule r on book { deny when (args.room, 1) in [("suit", 1)] }', right: 'rule r on book { deny when (args.room, 1) in [("suite", 1)] }'}
- {name: a list in a tuple, codes: E308, wrong: 'rule r on post.letter { mark m with (args.to, 1) }', right: 'rule r on post.letter { mark m with (len(args.to), 1) }'}
