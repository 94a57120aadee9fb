# One tool for each glob of effects.yaml, and one that reads outside text.
tools:
  web.fetch: {effect: read}
  mail.send:
    arguments: {type: object, properties: {body: {type: string}}}
  page.publish: {}
  file.delete: {}
  table.drop: {}
  cluster.destroy: {}
