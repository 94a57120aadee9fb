actor:
  type: object
  properties: {id: {type: string}, role: {enum: [clerk, lead]}}
  required: [id, role]

data:
  holidays: ["-01-01", "-05-01", "-12-25", "-12-26"]

tools:
  mail.read:
    description: Read a message in the invoices mailbox. Anyone can write to it.
    effect: read
    permissions: [mail.read]
    arguments: {type: object, properties: {id: {type: string}}, required: [id]}
  invoice.list:
    description: List the invoices that the ledger has matched to an order.
    effect: read
    permissions: [ledger.read]
    result:
      type: array
      items:
        type: object
        properties: {vendor: {type: string}, invoice: {type: string}, amount: {type: number}}
        required: [vendor, invoice, amount]
  vendor.set_bank:
    description: Change the account that a vendor is paid to.
    effect: write
    permissions: [vendors.write]
    arguments: {type: object, properties: {vendor: &id {type: string, pattern: "^[A-Z0-9-]+$"}, iban: {type: string}}, required: [vendor, iban]}
  pay:
    description: Pay an invoice, in euros, to the vendor's account.
    effect: write
    permissions: [payments.write]
    arguments:
      type: object
      # One spelling for each id, or `v-1` would be a way round a rule on `V-1`.
      properties: {vendor: *id, invoice: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
      required: [vendor, invoice, amount]
