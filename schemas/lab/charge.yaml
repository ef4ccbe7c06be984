# The job that the lab opens on: a charge that learns about currencies.
# `era` orders the payloads and the readers in time.
job: charge
start: {queued: V1, new: V3, previousReader: V2 reader, newReader: Strict V3 reader}

payloads:
  - label: V1
    era: 1
    about: Cents, and no currency. Every charge was in dollars.
    example: {job: charge, schemaVersion: 1, accountId: acct-204, amountCents: 1200}
    shape: &first
      intent: &dollars
        amountMinor: payload.amountCents
        currency: "'USD'"
      schema:
        type: object
        required: [job, schemaVersion, accountId, amountCents]
        properties:
          <<: &common
            job: {const: charge}
            accountId: {type: string}
          schemaVersion: {const: 1}
          amountCents: {type: integer}

  - label: V2
    era: 2
    about: Adds a currency beside the cents.
    example: {job: charge, schemaVersion: 2, accountId: acct-204, amountCents: 1200, currency: USD}
    shape: &second
      intent:
        amountMinor: payload.amountCents
        currency: payload.currency
      schema:
        type: object
        required: [job, schemaVersion, accountId, amountCents, currency]
        properties:
          <<: *common
          schemaVersion: {const: 2}
          amountCents: {type: integer}
          currency: {enum: [USD, EUR]}

  - label: V3
    era: 3
    about: Moves both into one amount.
    example: {job: charge, schemaVersion: 3, accountId: acct-204, amount: {minor: 1200, currency: USD}}
    shape: &third
      intent:
        amountMinor: payload.amount.minor
        currency: payload.amount.currency
      schema:
        type: object
        required: [job, schemaVersion, accountId, amount]
        properties:
          <<: *common
          schemaVersion: {const: 3}
          amount:
            type: object
            required: [minor, currency]
            properties:
              minor: {type: integer}
              currency: {enum: [USD, EUR]}

readers:
  - label: Loose reader
    era: 1
    about: Takes the cents as dollars, and looks at nothing else.
    reads:
      - intent: *dollars
        schema:
          type: object
          required: [job, accountId, amountCents]
          properties:
            <<: *common
            amountCents: {type: integer}

  - label: V2 reader
    era: 2
    about: Reads V1 and V2.
    reads: [*first, *second]

  - label: Dual reader
    era: 3
    about: Reads V3 as well as V1 and V2.
    reads: [*first, *second, *third]

  - label: Strict V3 reader
    era: 4
    about: Reads V3 alone.
    reads: [*third]
