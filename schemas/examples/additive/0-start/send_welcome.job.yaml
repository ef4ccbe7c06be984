# yaml-language-server: $schema=../../../contract.schema.json
# The smallest useful contract: a name, and what producers put on the queue.
name: send_welcome
input:
  schema:
    type: object
    required: [userId]
    properties:
      userId: {type: integer}
