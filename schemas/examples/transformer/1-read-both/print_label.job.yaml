# yaml-language-server: $schema=../../../contract.schema.json
# New workers take the address as one line, and turn older jobs into that form first.
# The `intent` of the old shape stands for that transformer.
name: print_label
input: &parts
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
  - *parts
examples:
  - payload: {street: 1 Main Street, city: Springfield}
    intent: {address: "1 Main Street, Springfield"}
