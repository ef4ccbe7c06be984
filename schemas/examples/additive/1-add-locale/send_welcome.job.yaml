# yaml-language-server: $schema=../../../contract.schema.json
# An optional field ships in one release. Old workers ignore it, which is a warning.
# Add `locale` to `required`, and new workers would reject the queued jobs.
name: send_welcome
input:
  schema:
    type: object
    required: [userId]
    properties:
      userId: {type: integer}
      locale: {type: string, default: en}
