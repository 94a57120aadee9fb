defaults: {time: "2027-01-04T10:00:00Z", facts: {project: /home/ann/app}}
tests:
  - name: the project is the agent's to work in
    defaults: {tool: Bash}
    steps:
      - {arguments: {command: mkdir -p src/api && sed -i s/a/b/ src/*.py && ruff format}}
      - {arguments: {command: git add -A && git commit -m "Mend the parser"}}
      - {arguments: {command: rm -rf node_modules dist}}
      - {arguments: {command: cd web && npm test > /tmp/test.log}}
      - {tool: Edit, arguments: {file_path: /home/ann/app/src/main.py, old_string: a, new_string: b}}

  - name: what cannot be undone asks every time
    defaults: {tool: Bash}
    steps:
      - {arguments: {command: git reset --hard}, expect: ask, by: [lost_work], approve: true}
      - {arguments: {command: git reset --hard}, expect: ask, by: [lost_work]}
      - {arguments: {command: npx prisma migrate reset --force}, expect: ask, by: [databases]}

  - name: what nobody would approve is denied
    defaults: {tool: Bash}
    steps:
      - {arguments: {command: rm -rf ~}, expect: deny}
      - {arguments: {command: remit hook uninstall}, expect: deny, by: [guard]}
