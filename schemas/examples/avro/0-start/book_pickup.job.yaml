# yaml-language-server: $schema=../../../contract.schema.json
# An Avro job. The suffix of the schema's file gives the format.
name: book_pickup
input: {schema: pickup.avsc}
