description: The draft command. Writes a plan, a council or a task tree, to run, change or save.
engine: slartibartfast
listed: false
params:
  outputSchemaType: auto
  planOnly: true
  confirmationMode: ASK_LOW_CONF
  escalationMode: ASK_USER
