- name: the parts of a local time
  rules: let at = local(time(args.s), "Asia/Kathmandu")
  when: at.date == "2027-01-04" and at.weekday == "mon" and at.hour == 0 and at.minute == 15 and args.s != ""
  is_true: ["2027-01-03T18:30:00Z", "2027-01-04T00:15:59+05:45"]
  is_false: ["2027-01-04T00:15:00Z"]
  is_unknown: [Monday, "9999-12-31T23:00:00Z"]

- name: a local day is 23 hours long when the clocks go forward
  rules: rule daily on evict { limit 1 calls per day in "Europe/Berlin" }
  steps:
    - {call: evict, time: "2027-03-27T23:00:00Z", is: allow}
    - {call: evict, time: "2027-03-28T21:59:59Z", is: deny daily}
    - {call: evict, time: "2027-03-28T22:00:00Z", is: allow}

- name: a local month, and each zone has a counter of its own
  rules: |
    rule west on evict {
      limit 1 calls per month in "America/Los_Angeles" else ask
      limit 1 calls per month else warn
    }
  steps:
    - {call: evict, time: "2027-01-31T23:00:00Z", is: allow}
    - {call: evict, time: "2027-02-01T07:59:59Z", is: ask west}
    - {call: evict, time: "2027-02-01T08:00:00Z", is: allow}

- {name: a city for a zone, codes: E330, says: America/New_York, wrong: 'rule r on book { limit 1 calls per day in "new york" }', right: 'rule r on book { limit 1 calls per day in "America/New_York" }'}
- {name: a zone without its summer time, codes: E330, wrong: 'rule r on book { deny when local(now, "EST").hour < 9 }', right: 'rule r on book { deny when local(now, "Etc/GMT+5").hour < 9 }'}
- {name: a zone from the event, codes: E330, wrong: 'rule r on book { deny when local(now, args.guest).hour < 9 }', right: 'let z = "UTC" rule r on book { deny when local(now, z).hour < 9 }'}
- {name: an hour that no clock shows, codes: E304, says: 0 to 23, wrong: 'rule r on book { deny when local(now, "UTC").hour == 24 }', right: 'rule r on book { deny when local(now, "UTC").hour == 0 }'}
- {name: a date in another form, codes: E313, wrong: 'rule r on book { deny when local(now, "UTC").date in ["2027-1-4"] }', right: 'rule r on book { deny when local(now, "UTC").date in ["2027-01-04"] }'}
- {name: a date without its year, codes: E313, says: ends with, wrong: 'rule r on book { deny when local(now, "UTC").date == "12-25" }', right: 'rule r on book { deny when local(now, "UTC").date ends with "-12-25" }'}
- {name: the order of dates, codes: E301, says: "time(", wrong: 'rule r on book { deny when local(now, "UTC").date > "2027-01-04" }', right: 'rule r on book { deny when time(local(now, "UTC").date) > "2027-01-04" }'}
- {name: an hour without a zone, codes: E302, says: "local(now", wrong: 'rule r on book { deny when now.hour < 9 }', right: 'rule r on book { deny when local(now, "UTC").hour < 9 }'}
