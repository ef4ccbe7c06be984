# yaml-language-server: $schema=../../../contract.schema.json
# `carrier` is new and has a default, so new workers can decode the queued jobs.
name: book_pickup
input: {schema: pickup.avsc}
