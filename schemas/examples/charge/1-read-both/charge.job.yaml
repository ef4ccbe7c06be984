# yaml-language-server: $schema=../../../contract.schema.json
# Release 1: workers learn the new shape. Producers still send the old one, so a rollback is safe.
# A worker uses the first shape that fits.
name: charge
input: &old
  schema:
    type: object
    required: [customer, cents]
    properties:
      customer: {type: string}
      cents: {type: integer, minimum: 1}
  intent: {amount: payload.cents, currency: "'USD'"}
reads:
  - schema:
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
  - *old
examples:
  - payload: {customer: c-42, cents: 1999}
    intent: {amount: 1999, currency: USD}
