# Six weeks of a web shop, which `jobcompat serve --examples` plays through the API.
# accounting is halfway through a migration, checkout sends it jobs, dispatch is rolling out, and email
# was refused.

shapes:
  - &text {type: string}
  - &cents
    schema:
      type: object
      required: [orderId, cents]
      properties: {orderId: *text, cents: {type: integer, minimum: 1}}
    intent: {amount: payload.cents, currency: "'USD'"}
  - &money
    schema:
      type: object
      required: [orderId, price]
      properties:
        orderId: *text
        price:
          type: object
          required: [minor, currency]
          properties: {minor: {type: integer, minimum: 1}, currency: {enum: [USD, EUR]}}
    intent: {amount: payload.price.minor, currency: payload.price.currency}
  - &order
    schema: {type: object, required: [orderId], properties: {orderId: *text}}
  - &order-by-carrier
    schema:
      type: object
      required: [orderId, parcel]
      properties:
        orderId: *text
        parcel: {type: object, required: [carrier], properties: {carrier: {enum: [post, courier]}}}
      additionalProperties: false

jobs:
  - &charge-1
    name: charge_card
    queue: payments
    dedupeScope: order
    input: *cents
    examples: [{payload: {orderId: o-7731, cents: 4250}}]
  - &charge-2 {<<: *charge-1, reads: [*money, *cents]}
  - &charge-3
    <<: *charge-2
    input: *money
    examples: [{payload: {orderId: o-7731, price: {minor: 4250, currency: EUR}}}]
  - &charge-4 {<<: *charge-3, reads: [*money]}
  - &invoice {name: issue_invoice, queue: documents, input: *order}
  - &ledger
    name: close_ledger
    queue: documents
    scheduleIds: [nightly]
    input: {schema: {type: object, required: [day], properties: {day: {type: string, format: date}}}}
  - &invoice-request {name: issue_invoice, workerApp: accounting, queue: documents, input: *order}
  - &cart-1
    name: expire_cart
    queue: default
    dedupeScope: session
    input: {schema: {type: object, required: [cartId], properties: {cartId: *text}}}
  - &cart-2 {<<: *cart-1, dedupeScope: customer}
  - &label-1 {name: print_label, queue: warehouse, input: *order}
  - &label-2 {<<: *label-1, reads: [*order-by-carrier, *order]}
  - &pickup
    name: book_pickup
    queue: warehouse
    input:
      format: avro
      schema: {type: record, name: Pickup, fields: [{name: orderId, type: string}, {name: parcels, type: int}]}
  - &receipt-1
    name: send_receipt
    queue: mail
    input:
      schema: {type: object, required: [orderId], properties: {orderId: *text, locale: *text}}
    examples: [{payload: {orderId: o-7731, locale: de}}]
  - &receipt-2
    <<: *receipt-1
    input:
      schema: {type: object, required: [orderId, locale], properties: {orderId: *text, locale: *text}}
  - &digest
    name: send_digest
    queue: bulk
    scheduleIds: [weekly]
    input: {schema: {type: object, required: [customerId], properties: {customerId: *text}}}

# Each is a call on an app. It is expected to be `refused`, or acknowledges its breaks as `intended`.
steps:
  - {ago: 42d, app: accounting, call: releases, body: {release: 4f1c9a2, jobs: [*charge-1, *invoice, *ledger]}}
  - {ago: 42d, app: accounting, call: config, body: {retention: 14d}}
  - {ago: 42d, app: accounting, call: deployments, body: {environment: staging, release: 4f1c9a2}}
  - {ago: 42d, app: accounting, call: deployments, body: {environment: production, release: 4f1c9a2}}
  - {ago: 40d, app: checkout, call: releases, body: {release: b83e07d, jobs: [*cart-1, *invoice-request]}}
  - {ago: 40d, app: checkout, call: config, body: {retention: 3d}}
  - {ago: 40d, app: checkout, call: deployments, body: {environment: production, release: b83e07d}}
  - {ago: 35d, app: dispatch, call: releases, body: {release: 19d5c6e, jobs: [*label-1, *pickup]}}
  - {ago: 35d, app: dispatch, call: config, body: {retention: 7d}}
  - {ago: 35d, app: dispatch, call: deployments, body: {environment: production, release: 19d5c6e}}
  - {ago: 30d, app: email, call: releases, body: {release: e27a410, jobs: [*receipt-1, *digest]}}
  - {ago: 30d, app: email, call: deployments, body: {environment: production, release: e27a410}}

  - {ago: 22d, app: accounting, call: releases, body: {release: 7be03d8, jobs: [*charge-2, *invoice, *ledger]}}
  - {ago: 22d, app: accounting, call: deployments, body: {environment: staging, release: 7be03d8}}
  - {ago: 21d, app: accounting, call: deployments, body: {environment: production, release: 7be03d8, state: started}}
  - {ago: 20d, app: accounting, call: deployments, body: {environment: production, release: 7be03d8}}
  - {ago: 10d, app: accounting, call: releases, body: {release: c52f8b1, jobs: [*charge-3, *invoice, *ledger]}}
  - {ago: 10d, app: accounting, call: deployments, body: {environment: staging, release: c52f8b1}}
  - {ago: 9d, app: accounting, call: deployments, body: {environment: production, release: c52f8b1, state: started}}
  - {ago: 8d, app: accounting, call: deployments, body: {environment: production, release: c52f8b1}}

  - ago: 4d
    app: checkout
    call: releases
    body: {release: 60aa9f3, jobs: [*cart-2, *invoice-request]}
    intended: Carts now follow the customer. Expiring one twice does no harm.
  - {ago: 4d, app: checkout, call: deployments, body: {environment: production, release: 60aa9f3}}
  - {ago: 26h, app: email, call: releases, refused: true, body: {release: 0d94be7, jobs: [*receipt-2, *digest]}}
  - ago: 5h
    app: accounting
    call: scans
    body:
      environment: production
      serial: 0
      counts:
        framework: celery
        queues: [payments, documents]
        gaps: []
        total: 1412
        nameless: 0
        jobs:
          charge_card:
            places: {ready: 1180, delayed: 142, dead: 37}
            versions: {"1": {count: 37}, "2": {count: 37}, "3": {count: 1322}}
            unknown: {count: 0}
          issue_invoice: {places: {ready: 41}, versions: {"1": {count: 41}}, unknown: {count: 0}}
          sync_tax_rates: {places: {dead: 12}, versions: {}, unknown: {count: 12}}
  - ago: 3h
    app: accounting
    call: releases
    refused: true
    body: {release: 9a6d374, jobs: [*charge-4, *invoice, *ledger]}
  - {ago: 1h, app: dispatch, call: releases, body: {release: f30b852, jobs: [*label-2, *pickup]}}
  - {ago: 50m, app: dispatch, call: deployments, body: {environment: staging, release: f30b852}}
  - {ago: 12m, app: dispatch, call: deployments, body: {environment: production, release: f30b852, state: started}}
