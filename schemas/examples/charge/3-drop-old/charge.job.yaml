# yaml-language-server: $schema=../../../contract.schema.json
# Release 3: workers forget the old shape. The registry takes this once the old jobs have drained.
# An offline check cannot know that, and says READER_DROPPED.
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
examples:
  - payload: {customer: c-42, price: {minor: 1999, currency: EUR}}
    intent: {amount: 1999, currency: EUR}
