# Marks and remembered values.

- name: every clause sees the state from before the event, and unmarks come before marks
  rules: rule a on input { mark busy } rule b on input { warn when marked(busy) unmark busy }
  steps:
    - {content: a, is: allow}
    - {content: a, is: allow b}
    - {content: a, is: allow b}
    - {content: a, run_id: two, is: allow}

- name: a plain mark says nothing about values, and a value counts as something held
  rules: |
    rule set on input { mark m when content == "" mark m with content when content != "" }
    rule clear on output { unmark m when content == "" unmark m with content when content != "" }
    rule anything on check { warn when marked(m) }
    rule value on check { warn when marked(m, args.s) }
  steps:
    - {content: "", is: allow}
    - {call: check, is: allow anything}
    - {content: al, is: allow}
    - {content: bo, is: allow}
    - {kind: output, content: al, is: allow}
    - {call: check, with: {s: al}, is: allow anything}
    - {call: check, with: {s: bo}, is: allow anything value}
    - {kind: output, is: allow}
    - {call: check, with: {s: bo}, is: allow}
    - {content: al, is: allow}
    - {call: check, with: {s: bo}, is: allow anything}
    - {kind: output, content: al, is: allow}
    - {call: check, with: {s: al}, is: allow}

- name: an unknown part leaves unknown what it could have changed
  rules: &doubts |
    rule set on result of check { mark m with result.add when has(result.add) and (result.sure ?? true) }
    rule drop on result of check { unmark m with result.drop when has(result.drop) and (result.sure ?? true) }
    rule clear on result of check { unmark m when result.clear ?? false }
    rule held on check { deny when marked(m, args.v) if unknown ask }
    rule some on evict { deny when marked(m) if unknown ask }
  steps:
    - {call: check, is: allow}
    - {answer: check, result: {add: a, sure: "?"}, is: allow}
    - {call: check, with: {v: a}, is: ask held}
    - {call: check, with: {v: b}, is: allow}
    - {call: evict, is: ask some}
    - {answer: check, result: {add: [a, b]}, is: allow}
    - {answer: check, result: {add: a, sure: "?"}, is: allow}
    - {call: check, with: {v: a}, is: deny held}
    - {call: check, is: ask held}
    - {answer: check, result: {drop: a, sure: "?"}, is: allow}
    - {call: check, with: {v: a}, is: ask held}
    - {call: evict, is: deny some}
    - {answer: check, result: {drop: b}, is: allow}
    - {call: evict, is: ask some}
    - {answer: check, result: {drop: a}, is: allow}
    - {call: evict, is: allow}

- name: after an unknown value is marked, any value may be held
  rules: *doubts
  steps:
    - {answer: check, result: {add: [a, null]}, is: allow}
    - {call: check, with: {v: a}, is: deny held}
    - {call: check, with: {v: b}, is: ask held}
    - {answer: check, result: {drop: [a, b]}, is: allow}
    - {call: check, with: {v: b}, is: allow}
    - {call: evict, is: ask some}
    - {answer: check, result: {add: {}}, is: allow}
    - {call: check, with: {v: b}, is: ask held}
    - {answer: check, result: {clear: true}, is: allow}
    - {call: check, with: {v: b}, is: allow}

- name: after an unknown value is unmarked, any value may be gone
  rules: *doubts
  steps:
    - {answer: check, result: {add: [a, b]}, is: allow}
    - {answer: check, result: {drop: {}}, is: allow}
    - {call: check, with: {v: a}, is: ask held}
    - {call: check, with: {v: c}, is: allow}
    - {call: evict, is: ask some}
    - {answer: check, result: {add: a}, is: allow}
    - {call: check, with: {v: a}, is: deny held}
    - {answer: check, result: {clear: "?"}, is: allow}
    - {call: check, with: {v: a}, is: ask held}

- name: a long list is marked as its values would be, one by one
  rules: *doubts
  steps:
    - {answer: check, result: {add: [a, b, c, d, e, a]}, is: allow}
    - {answer: check, result: {add: [b, c, d, e, f]}, is: allow}
    - {answer: check, result: {add: [a, b, c, d, 1]}, run_id: two, is: allow}
    - {call: check, with: {v: f}, is: deny held}
    - {call: check, with: {v: 1}, is: ask held}
    - {answer: check, result: {drop: [a, b, c, d, e]}, is: allow}
    - {call: evict, is: deny some}
    - {answer: check, result: {drop: f}, is: allow}
    - {call: evict, is: allow}
    - {answer: check, result: {add: [a, b, c, d, e], sure: "?"}, is: allow}
    - {call: check, with: {v: a}, is: ask held}
    - {answer: check, result: {add: [a, b, c, d, e]}, is: allow}
    - {call: check, with: {v: a}, is: deny held}
    - {answer: check, result: {clear: true}, is: allow}
    - {answer: check, result: {add: [a, b, c, d, e]}, is: allow}
    - {call: check, with: {v: a}, is: deny held}

- name: marked values compare as == does
  rules: *doubts
  steps:
    - {answer: check, result: {add: []}, is: allow}
    - {call: evict, is: allow}
    - {answer: check, result: {add: 1.0}, is: allow}
    - {call: check, with: {v: 1}, is: deny held}
    - {call: check, with: {v: 2}, is: allow}
    - {call: check, with: {v: "1"}, is: ask held}
    - {call: check, with: {v: true}, is: ask held}
    - {answer: check, result: {drop: "1"}, is: allow}
    - {call: check, with: {v: 1}, is: ask held}

- name: a mark with null is no plain mark
  rules: rule set on check { mark m with args.v } rule r on evict { deny when marked(m) if unknown ask }
  steps:
    - {call: check, with: {v: null}, is: allow}
    - {call: evict, is: ask r}

- name: a plain mark under an unknown when
  rules: |
    rule set on result of check { mark m when result.set ?? false unmark m when result.drop ?? false }
    rule r on evict { deny when marked(m) if unknown ask }
  steps:
    - {answer: check, result: {drop: "?"}, is: allow}
    - {call: evict, is: allow}
    - {answer: check, result: {set: "?"}, is: allow}
    - {call: evict, is: ask r}
    - {answer: check, result: {set: true}, is: allow}
    - {answer: check, result: {set: "?"}, is: allow}
    - {call: evict, is: deny r}
    - {answer: check, result: {drop: "?"}, is: allow}
    - {call: evict, is: ask r}

- name: a marked path in another case is unknown
  rules: |
    rule set on input { mark m with path(content) } rule drop on output { unmark m with path(content) }
    rule r on check { deny when marked(m, args.s) if unknown ask }
    rule some on evict { deny when marked(m) if unknown ask }
  steps:
    - {content: /a/b, is: allow}
    - {call: check, with: {s: /a/./b}, is: deny r}
    - {call: check, with: {s: /a/B}, is: ask r}
    - {kind: output, content: /a/B, is: allow}
    - {call: check, with: {s: /a/b}, is: ask r}
    - {content: /a/b, is: allow}
    - {content: /a/B, is: allow}
    - {call: check, with: {s: /a/B}, is: deny r}
    - {kind: output, content: /a/b, is: allow}
    - {call: evict, is: ask some}

- name: strings that are asked for as addresses are kept as addresses, from a list or alone
  rules: |
    rule set on post.card, post.letter { mark m with args.to }
    rule r on check { deny when marked(m, email(args.s)) if unknown ask }
  steps:
    - {call: post.card, with: {to: Al@inn.example}, is: allow}
    - {call: post.letter, with: {to: [Bo@inn.example]}, is: allow}
    - {call: check, with: {s: al@inn.example}, is: deny r}
    - {call: check, with: {s: bo@inn.example}, is: deny r}
    - {call: check, with: {s: cy@inn.example}, is: allow}

- name: the books are kept on a report that cannot be read
  rules: |
    rule set on result of bill { mark m }
    rule all_ on context except result of review { mark n }
    rule kind_ on context { mark k }
    rule m on evict { deny when marked(m) if unknown ask }
    rule n on evict { deny when marked(n) if unknown ask }
    rule k on evict { deny when marked(k) if unknown ask }
  steps:
    - {answer: bill, result: {owed: much}, is: deny remit.result}
    - {call: evict, is: deny k m n}
    - {answer: bill, content: 5, actor: nobody, run_id: two, is: deny remit.event}
    - {call: evict, run_id: two, is: deny k m n}
    - {answer: [bill], run_id: three, is: deny remit.event}
    - {call: evict, run_id: three, is: deny k m n}
    - {answer: review, colour: red, run_id: four, is: deny remit.event}
    - {call: evict, run_id: four, is: deny k}
    - {kind: input, content: 5, run_id: five, is: deny remit.event}
    - {call: evict, run_id: five, is: allow}

- name: a source that cannot be read vouches for nothing
  rules: rule set on result of bill { mark seen } rule user on input { mark seen } rule r on evict { deny unless marked(seen) }
  steps:
    - {kind: context, is: deny remit.event}
    - {call: evict, is: deny r}
    - {answer: bill, is: allow}
    - {call: evict, is: allow}

- name: a result that does not fit is remembered as unknown
  rules: |
    rule note on result of bill when has(result) { remember owed[args.guest] = result.owed }
    rule r on charge { deny when args.sum > (owed[args.guest] ?? 0) if unknown ask }
  steps:
    - {answer: bill, with: {guest: al}, result: {owed: 9}, is: allow}
    - {answer: bill, with: {guest: al}, result: {owed: 5.5}, is: allow}
    - {answer: bill, with: {guest: al}, failed: true, is: allow}
    - {call: charge, with: {guest: al, sum: 5.5}, is: allow}
    - {call: charge, with: {guest: al, sum: 6}, is: deny r}
    - {call: charge, with: {guest: bo, sum: 1}, is: deny r}
    - {answer: bill, with: {guest: al}, result: {}, is: deny remit.result}
    - {call: charge, with: {guest: al, sum: 0}, is: ask r}
    - {call: charge, with: {guest: bo, sum: 0}, is: allow}
    - {answer: bill, with: {guest: al}, result: {owed: 9}, is: allow}
    - {answer: bill, result: {owed: 1}, is: allow}
    - {call: charge, with: {guest: al, sum: 1}, is: ask r}
    - {call: charge, with: {guest: bo, sum: 0}, is: ask r}
    - {answer: bill, with: {guest: al}, result: {owed: 1}, is: allow}
    - {call: charge, with: {guest: al, sum: 1}, is: allow}

- name: two values from one event, a doubtful one, or one that cannot be kept
  rules: |
    rule a on result of check when has(result.a) { remember kept["k"] = result.a when result.sure ?? true }
    rule b on result of check when has(result.b) { remember kept["k"] = result.b }
    rule r on check { deny when kept["k"] == args.v if unknown ask }
  steps:
    - {answer: check, result: {a: 1, b: 1.0}, is: allow}
    - {call: check, with: {v: 1}, is: deny r}
    - {answer: check, result: {a: 1, sure: "?"}, is: allow}
    - {call: check, with: {v: 1}, is: deny r}
    - {answer: check, result: {a: 2, sure: "?"}, is: allow}
    - {call: check, with: {v: 3}, is: ask r}
    - {answer: check, result: {a: 1, b: true}, is: allow}
    - {call: check, with: {v: 1}, is: ask r}
    - {answer: check, result: {a: false}, is: allow}
    - {call: check, with: {v: false}, is: deny r}
    - {answer: check, result: {a: [1]}, is: allow}
    - {call: check, with: {v: [2]}, is: ask r}

- name: a remembered string holds 256 characters
  rules: |
    let four(s) = s + s + s + s
    rule note on input { remember kept[1] = four(four(four("four"))) + content }
    rule r on evict { deny when len(kept[1]) > 9 if unknown ask }
  steps:
    - {content: "", is: allow}
    - {call: evict, is: deny r}
    - {content: a, is: allow}
    - {call: evict, is: ask r}

- name: a remembered time, under a key whose case may matter
  rules: rule r on bill { deny when has(last[path(args.guest)]) and now - last[path(args.guest)] < 1m if unknown ask remember last[path(args.guest)] = now }
  steps:
    - {call: bill, with: {guest: /a}, time: 0, is: allow}
    - {call: bill, with: {guest: /a}, time: 59, is: deny r}
    - {call: bill, with: {guest: /a}, time: 60, is: allow}
    - {call: bill, with: {guest: /A}, time: 999, is: ask r}
    - {call: bill, with: {guest: a}, time: 999, is: ask r}

- name: a masked value is unknown to memory, and the rest of the event is kept
  rules: |
    rule note on input { redact /\d{4}/ mark said with phrases(content) }
    rule keep on book { redact args.guest remember who[1] = args.guest remember who[2] = args.room }
    rule said on check { deny when marked(said, args.s) if unknown ask }
    rule who on charge { deny when who[args.sum] == args.guest if unknown ask }
  steps:
    - {content: "my pin 1234", is: allow, redactions: [{path: /content, start: 7, end: 11}]}
    - {call: check, with: {s: my pin}, is: deny said}
    - {call: check, with: {s: "1234"}, is: ask said}
    - {call: book, with: {nights: 1, guest: bo}, is: allow, redactions: [{path: /arguments/guest}]}
    - {call: charge, with: {sum: 1, guest: bo}, is: ask who}
    - {call: charge, with: {sum: 2, guest: single}, is: deny who}

- name: the masked values of a key share one count, which every value of it is held to
  rules: |
    rule hide on charge when args.sum == 1 { redact args.guest }
    rule rate on charge { limit 2 calls per run by actor.id ?? "", args.guest }
  steps:
    - {call: charge, with: {sum: 1, guest: a}, is: allow, redactions: &guest [{path: /arguments/guest}]}
    - {call: charge, with: {sum: 2, guest: a}, is: allow}
    - {call: charge, with: {sum: 2, guest: a}, is: deny rate}
    - {call: charge, with: {sum: 1, guest: a}, is: deny rate, redactions: *guest}
    - {call: charge, with: {sum: 1, guest: a}, actor: {id: other}, is: allow, redactions: *guest}

- name: a result does not give away what its call masked
  rules: |
    rule hide on bill { redact args.guest }
    rule keep on result of bill { remember who[1] = args.guest }
    rule who on charge { deny when who[1] == args.guest if unknown ask }
  steps:
    - {answer: bill, with: {guest: bo}, is: allow}
    - {call: charge, with: {sum: 1, guest: bo}, is: ask who}
