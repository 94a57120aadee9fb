tools:
  drop_table: {effect: read}
  send_report: {effect: read}
  fetch_docs: {effect: read}
