description: The plan command. Writes a plan, a council or a task tree, and runs it.
engine: slartibartfast
listed: false
params:
  outputSchemaType: auto
  confirmationMode: ASK_LOW_CONF
  escalationMode: ASK_USER
