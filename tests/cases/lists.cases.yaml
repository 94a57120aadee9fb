- name: the greatest and the least of a list
  when: max(args.v) == 2.5 and min(args.v) == -1
  is_true: [[2.5, -1, 0]]
  is_false: [[2.5], [3, -1]]
  is_unknown: [[], [2.5, "-1"], [true], "a"]

- name: the latest of some times
  when: max(time(t) for t in args.v) > "2027-01-02" and min([2h, 90m]) == 90m
  is_true: [["2027-01-01", "2027-01-03"]]
  is_false: [["2027-01-01"]]
  is_unknown: [["2027-01-03", soon]]

- {name: strings have no greatest, wrong: 'rule r on post.letter { deny when max(args.to) == "a" }', right: 'rule r on post.letter { deny when max(len(t) for t in args.to) > 9 }', codes: E301}

- name: a let may take the name of a newer function
  rules: let max(a, b) = a + b let min = 1
  when: max(args.v, min) == min([3, 4])
  is_true: [2]
  is_false: [3]

- name: a second for
  when: '[row.n + x for row in args.v if row.n > 0 for x in row.xs if x != 2] == [11, 13, 24]'
  is_true: [[{n: 10, xs: [1, 2, 3]}, {n: 0}, {n: 20, xs: [4]}]]
  is_false: [[], [{n: 10, xs: []}]]
  is_unknown: [[{n: 10, xs: [1, 3]}, {n: 20}]]

- name: a pattern joins a list of them
  when: args.s contains [/a/] + [/b/] + /c/
  is_true: [a, b, c]
  is_false: [d]

- name: a tool is in a group just when the group selects it
  rules: |
    default ask
    group mail = post.*
    group risky = mail, bill, effect destructive
    rule mailing on tool_call { warn when tool in mail }
    rule safe on tool_call { warn when tool not in risky }
  steps:
    - {call: post.collect, is: allow mailing}
    - {call: evict, is: allow}
    - {call: review, is: allow safe}
    - {call: post.pigeon, is: ask remit.tool mailing}
    - {call: unheard_of, is: ask remit.tool}

- name: a let comes before a group of its name
  rules: group rooms = book let rooms = ["suite"] rule r on rooms { warn }
  when: args.s in rooms
  is_true: [suite]
  is_false: [book]
