# Mistakes that must not compile, each beside its repair.

- name: an optional field
  wrong: rule r on book { deny when args.note == "a" }
  right: rule r on book { deny when (args.note ?? "") == "a" }
  codes: E303
  says: has(args.note)

- name: a default that may be null
  wrong: rule r on book { deny when args.tip > 1 }
  right: rule r on book { deny when has(args.tip) and args.tip > 1 }
  codes: E303
  says: args.tip ?? 0

- name: a guard that comes too late
  wrong: rule r on book { deny when args.note == "a" and has(args.note) }
  right: rule r on book { deny when not (not has(args.note) or args.note != "a") }
  codes: E303

- name: a guard that is only one of two
  wrong: rule r on book { deny when (has(args.note) or has(args.tip)) and args.tip > 1 }
  right: rule r on book { deny when (has(args.note) and has(args.tip)) and args.tip > 1 }
  codes: E303

- name: a guard on the owner alone
  wrong: rule r on book { deny when has(args.extras) and args.extras.pet == "cat" }
  right: rule r on book { deny when has(args.extras.pet) and args.extras.cots > 0 }
  codes: E303

- name: a default outside a function
  wrong: rule r on book { deny when (lower(args.note) ?? "") == "a" }
  right: rule r on book { deny when lower(args.note ?? "") == "a" }
  codes: E303

- name: a default that is itself optional
  wrong: rule r on book { deny when (args.note ?? args.extras.pet) == "a" }
  right: rule r on book { deny when (args.note ?? args.extras.pet ?? "") == "a" }
  codes: E303

- name: a default of another type
  wrong: rule r on book { deny when (args.tip ?? "0") == 1 }
  right: rule r on book { deny when (args.tip ?? 0) == 1 }
  codes: E301

- name: a guard in another clause
  wrong: rule r on book { ask when has(args.note) mark m with args.note }
  right: rule r on book { mark m with args.note when has(args.note) }
  codes: E303

- name: a guard under unless
  wrong: rule r on book { mark m with args.note unless has(args.note) }
  right: rule r on book { mark m with args.note unless not has(args.note) }
  codes: E303

- name: a result is optional
  wrong: rule r on result of bill { deny when result.owed > 1 }
  right: rule r on result of bill { deny when has(result) and result.owed > 1 }
  codes: E303
  says: when has(result)

- name: a source is optional outside result of
  wrong: rule r on context { deny when source == "a" }
  right: rule r on result of * { deny when source == "a" }
  codes: E303

- name: an optional field as a condition
  wrong: rule r on book { deny when args.tip }
  right: rule r on book { deny when has(args.tip) }
  codes: E307
  says: write `has(args.tip)`

- name: a comparison with null
  wrong: rule r on book { deny when args.tip == null }
  right: rule r on book { deny when not has(args.tip) }
  codes: E205
  says: write `not has(args.tip)`

- name: a field that one tool lacks
  wrong: rule r on book, evict { deny when args.nights > 1 }
  right: rule r on book, evict { deny when (args.nights ?? 0) > 1 }
  codes: E302
  says: '`evict` has no argument'

- name: a typo below a guarded field that one tool lacks
  wrong: rule r on book, evict { deny when has(args.extras) and has(args.extras.pets) }
  right: rule r on book, evict { deny when has(args.extras) and has(args.extras.pet) }
  codes: E302
  says: did you mean `pet`

- name: a typo below a default that one tool needs
  wrong: rule r on book, evict { deny when has((args.extras ?? {}).pets) }
  right: rule r on book, evict { deny when has((args.extras ?? {}).pet) }
  codes: E302

- name: a typo in brackets
  wrong: rule r on book { deny when has(args.extras["pets"]) }
  right: rule r on book { deny when has(args.extras["pet"]) }
  codes: E302

- name: a typo in an argument that a let ignores
  rules: let off(x) = false
  wrong: rule r on book { deny when off(args.night) }
  right: rule r on book { deny when off(args.nights) }
  codes: E302

- name: a typo in the actor
  wrong: rule r on book { deny when actor.desc == "day" }
  right: rule r on book { deny when actor.desk == "day" }
  codes: E302
  says: did you mean `desk`

- name: a typo in the data
  wrong: rule r on book { deny when data.rates.singel > 1 }
  right: rule r on book { deny when data.rates["singel"] > 1 }
  codes: E302

- name: a key with hyphens
  wrong: rule r on check { deny when args.v.x-api-key == "a" }
  right: rule r on check { deny when args.v["x-api-key"] == "a" }
  codes: E205
  says: '`args.v["x-api-key"]`'

- name: an argument without args
  wrong: rule r on book { deny when nights > 1 }
  right: rule r on book { deny when args.nights > 1 }
  codes: E205
  says: did you mean `args.nights`

- name: a name from another language
  wrong: rule r on book { deny when params.nights > 1 }
  right: rule r on book { deny when args.nights > 1 }
  codes: E205
  says: arguments are `args`

- name: a method
  wrong: rule r on book { deny when args.guest.startsWith("a") }
  right: rule r on book { deny when args.guest starts with "a" }
  codes: E206
  says: '`x starts with y`'

- name: a function from another language
  wrong: rule r on book { deny when size(args.guest) > 1 }
  right: rule r on book { deny when len(args.guest) > 1 }
  codes: E206
  says: '`len(x)`'

- name: too many arguments
  wrong: rule r on book { deny when len(args.guest, 1) > 1 }
  right: rule r on book { deny when len(args.guest) > 1 }
  codes: E214

- name: args on a report
  wrong: rule r on book, input { deny when has(args.nights) }
  right: rule r on book, input { deny when content == "" }
  codes: E213

- name: an enum in a list
  wrong: rule r on book { deny when args.room in ["single", "twin"] }
  right: rule r on book { deny when args.room in ["single", "suite"] }
  codes: E304
  says: '`"single"`, `"double"` or `"suite"`'

- name: an enum under not equal
  wrong: rule r on book { deny when "Suite" != args.room }
  right: rule r on book { deny when "suite" != args.room }
  codes: E304
  says: did you mean `"suite"`

- name: a tool that is not listed, as a string
  wrong: rule r on book { deny when tool == "books" }
  right: rule r on book { deny when tool == "book" }
  codes: E304

- name: a list against an item
  wrong: rule r on post.letter { deny when args.to == "a" }
  right: rule r on post.letter { deny when "a" in args.to }
  codes: E301
  says: '`"a" in args.to`'

- name: strings have no order
  wrong: rule r on book { deny when args.guest < "m" }
  right: rule r on book { deny when args.guest starts with "m" }
  codes: E301

- name: a duration without a unit
  wrong: rule r on book { deny when now - time(args.guest) > 60 }
  right: rule r on book { deny when now - time(args.guest) > 60s }
  codes: E301
  says: has a unit

- name: a string in a list of numbers
  wrong: rule r on book { deny when args.nights in [1, "2"] }
  right: rule r on book { deny when args.nights in [1, 2] }
  codes: E301

- name: a type that only one tool has
  wrong: rule r on post.card, post.letter { deny when args.to contains "a" }
  right: rule r on post.card, post.letter { deny when text(args.to) contains "a" }
  codes: E301
  says: post.letter

- name: or between values
  wrong: rule r on book { deny when args.guest == "a" or "b" }
  right: rule r on book { deny when args.guest in ["a", "b"] }
  codes: E307
  says: x in

- name: a negative index
  wrong: rule r on post.letter { deny when args.to[-1] == "a" }
  right: rule r on post.letter { deny when args.to[len(args.to) - 1] == "a" }
  codes: E306

- name: a domain as a URL
  wrong: rule r on book { deny when url(args.guest) under "inn.example" }
  right: rule r on book { deny when url(args.guest) under "https://inn.example" }
  codes: E306
  says: '`"https://inn.example"`'

- name: a wildcard domain
  wrong: rule r on book { deny when host(args.guest) under "*.inn.example" }
  right: rule r on book { deny when host(args.guest) under "inn.example" }
  codes: E306
  says: every subdomain

- name: a key that is no host
  wrong: 'rule r on book { deny when host(args.guest) in {"a b": 1} }'
  right: 'rule r on book { deny when host(args.guest) in {"ab": 1} }'
  codes: E306

- name: a number against levels
  rules: score tone in ["calm", "angry"] "?"
  wrong: rule r on book { deny when tone > 1 }
  right: rule r on book { deny when tone > "calm" }
  codes: E301

- name: has of a score
  rules: score tone in ["calm", "angry"] "?"
  wrong: rule r on book { deny when has(tone) }
  right: rule r on book { deny when tone == "calm" }
  codes: E311
  says: '`needs`'

- name: a limit under a score
  rules: score fraud in 0..1 "?" let risky = fraud > 0.5
  wrong: rule r on book when risky { limit 1 calls per run }
  right: rule r on book when risky { ask }
  codes: E213

- name: a score as an amount
  rules: score fraud in 0..1 "?" let risky = fraud > 0.5
  wrong: rule r on book { limit 1 of fraud per run }
  right: rule r on book { limit 1 of cost per run }
  codes: E213

- name: a grant that reads a score
  rules: score fraud in 0..1 "?" let risky = fraud > 0.5
  wrong: grant book when not risky
  right: grant book when actor.desk == "day"
  codes: E213

- name: a grant that reads a mark
  rules: rule w on input { mark m with content remember kept[content] = 1 }
  wrong: grant book when marked(m)
  right: grant book when len(data.closed) == 0
  codes: E213

- name: a grant that reads the call
  wrong: grant book when run_id == "a"
  right: grant book when now < "2030-01-01"
  codes: E213

- name: a key that reads what is remembered
  rules: rule w on input { mark m with content remember kept[content] = 1 }
  wrong: rule r on book { limit 1 calls per run by kept[args.guest] }
  right: rule r on book { limit kept[args.guest] calls per run by args.guest }
  codes: E213

- name: a mark with two types
  rules: rule w on input { mark m with content remember kept[content] = 1 }
  wrong: rule r on book { unmark m with args.nights }
  right: rule r on book { unmark m with args.guest }
  codes: E309

- name: a key of another type
  rules: rule w on input { mark m with content remember kept[content] = 1 }
  wrong: rule r on book { deny when kept[args.nights] > 0 }
  right: rule r on book { deny when kept[args.guest] > 0 }
  codes: E309

- name: a remembered value of another type
  rules: rule w on input { mark m with content remember kept[content] = 1 }
  wrong: rule r on book { deny when kept[args.guest] == "1" }
  right: rule r on book { deny when kept[args.guest] == 1 }
  codes: E301

- name: a list cannot be remembered
  wrong: rule r on post.letter { remember n[1] = args.to }
  right: rule r on post.letter { remember n[1] = len(args.to) }
  codes: E308

- name: unmark of what nothing marks
  wrong: rule r on book { unmark m }
  right: rule r on book { unmark m mark m }
  codes: E210

- name: an empty window
  wrong: rule r on book { limit 1 calls per 0s }
  right: rule r on book { limit 1 calls per 1s }
  codes: E312

- name: redact of a string
  wrong: rule r on book { redact "a" }
  right: rule r on book { redact /a/ }
  codes: E310

- name: an effect without its word
  wrong: rule r on write { deny }
  right: rule r on effect write { deny }
  codes: E207
  says: '`effect write`'

- name: a prefix without its star
  wrong: rule r on post { deny }
  right: rule r on post.* { deny }
  codes: E207
  says: '`post.*`'

- name: an exception for calls in a rule for answers
  wrong: rule r on result of * except bill { deny }
  right: rule r on result of * except result of bill { deny }
  codes: E216

- name: a group that holds itself
  wrong: group a = b group b = a, book
  right: group a = b group b = book
  codes: E211

- name: lets that define each other, unused
  wrong: let a = b let b = a
  right: let a = b let b = 1
  codes: E211

- name: a let and a score of one name
  wrong: let a = 1 score a in 0..1 "?"
  right: let a = 1 score b in 0..1 "?"
  codes: E204

- name: a misspelt library is one mistake
  wrong: import std.secret rule r on input { redact secrets.credential }
  right: import std.secrets rule r on input { redact secrets.credential }
  codes: E203

- name: every mistake in one pass
  wrong: "rule a on bok { deny }\nrule b on book { deny when args.night > 1 ask when args.nights == \"1\" }"
  right: let unused = args.nights == "1"
  codes: E207 E302 E301

- name: files that import each other
  files: {a.remit: import "b.remit", b.remit: import "a.remit", c.remit: ""}
  wrong: import "a.remit"
  right: import "c.remit" import "c.remit"
  codes: E202
  says: a.remit → b.remit → a.remit

- name: a file that is missing hides the names that it might define
  files: {c.yaml: "tools: {t: {}}"}
  wrong: import "d.yaml" grant t rule r on t { deny }
  right: import "c.yaml" grant t rule r on t { deny }
  codes: E201
- {name: an option without its dashes, codes: E306, says: --namespace, wrong: 'rule r on book { deny when "a" in option(shell(args.guest)[0], "namespace") }', right: 'rule r on book { deny when "a" in option(shell(args.guest)[0], "--namespace") }'}
