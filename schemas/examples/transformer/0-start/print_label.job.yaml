# yaml-language-server: $schema=../../../contract.schema.json
# Producers send an address in two parts. `intent` is a CEL expression for what they mean by them.
name: print_label
input:
  schema:
    type: object
    required: [street, city]
    properties:
      street: {type: string}
      city: {type: string}
  intent: {address: "payload.street + ', ' + payload.city"}
examples:
  - payload: {street: 1 Main Street, city: Springfield}
    intent: {address: "1 Main Street, Springfield"}
