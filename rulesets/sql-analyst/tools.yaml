actor:
  type: object
  properties: {id: {type: string}, role: {enum: [analyst, privacy_officer]}}
  required: [id, role]

data:
  schema: public
  tables: [orders, order_items, products, customers, tickets]
  personal_columns: [email, phone, full_name, address, birth_date, iban]
  # Your own functions that only compute. A call of any other that is not built in is refused.
  functions: [fiscal_quarter]
  max_rows: 1000
  own_domains: [shop.example]

tools:
  list_tables:
    description: List the tables of the warehouse.
    effect: read
    permissions: [warehouse.read]
  describe_table:
    description: List the columns of a table.
    effect: read
    permissions: [warehouse.read]
    arguments: {type: object, properties: {table: {type: string}}, required: [table]}
  run_query:
    description: Run PostgreSQL, and give the rows.
    effect: read
    permissions: [warehouse.read]
    arguments: {type: object, properties: {sql: {type: string}}, required: [sql]}
  send_report:
    description: Mail a report.
    effect: send
    permissions: [reports.send]
    arguments:
      type: object
      properties: {to: {type: array, items: {type: string}, minItems: 1}, subject: {type: string}, body: {type: string}}
      required: [to, subject, body]
