# yaml-language-server: $schema=../../../contract.schema.json
# Unsafe: `readyAt` goes from milliseconds to microseconds. Queued jobs still decode, as dates in 1970.
name: book_pickup
input: {schema: pickup.avsc}
