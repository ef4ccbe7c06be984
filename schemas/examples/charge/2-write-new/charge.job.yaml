# yaml-language-server: $schema=../../../contract.schema.json
# Release 2: producers send the new shape. Workers keep the old one, for the jobs that are still queued.
# The registry takes this once the workers of 0-start are gone.
name: charge
input: &new
  schema:
    type: object
    required: [customer, price]
    properties:
      customer: {type: string}
      price:
        type: object
        required: [minor, currency]
        properties:
          minor: {type: integer, minimum: 1}
          currency: {enum: [USD, EUR]}
  intent: {amount: payload.price.minor, currency: payload.price.currency}
reads:
  - *new
  - schema:
      type: object
      required: [customer, cents]
      properties:
        customer: {type: string}
        cents: {type: integer, minimum: 1}
    intent: {amount: payload.cents, currency: "'USD'"}
examples:
  - payload: {customer: c-42, price: {minor: 1999, currency: EUR}}
    intent: {amount: 1999, currency: EUR}
