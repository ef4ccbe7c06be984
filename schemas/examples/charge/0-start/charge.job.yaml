# yaml-language-server: $schema=../../../contract.schema.json
# Today: every charge is in US cents. We want to charge in euros too.
# `intent` says what a payload means. With no `reads`, workers take what `input` describes.
name: charge
input:
  schema:
    type: object
    required: [customer, cents]
    properties:
      customer: {type: string}
      cents: {type: integer, minimum: 1}
  intent: {amount: payload.cents, currency: "'USD'"}
examples:
  - payload: {customer: c-42, cents: 1999}
    intent: {amount: 1999, currency: USD}
