# yaml-language-server: $schema=../../../contract.schema.json
# Unsafe: the transformer joins the parts the wrong way round. Every payload still fits a schema, and
# only `intent` shows the fault.
name: print_label
input:
  schema:
    type: object
    required: [street, city]
    properties:
      street: {type: string}
      city: {type: string}
  intent: {address: "payload.street + ', ' + payload.city"}
reads:
  - schema:
      type: object
      required: [address]
      properties:
        address: {type: string}
      additionalProperties: false
    intent: {address: payload.address}
  - schema:
      type: object
      required: [street, city]
      properties:
        street: {type: string}
        city: {type: string}
    intent: {address: "payload.city + ', ' + payload.street"}
examples:
  - payload: {street: 1 Main Street, city: Springfield}
    intent: {address: "1 Main Street, Springfield"}
