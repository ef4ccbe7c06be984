# yaml-language-server: $schema=../../../contract.schema.json
# Unsafe: from 0-start to the new shape in one release. New workers reject the queued jobs, and old
# workers reject the new ones. If they took them, they would take euros for dollars.
name: charge
input:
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
