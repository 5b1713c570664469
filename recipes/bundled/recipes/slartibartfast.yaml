description: Writes a plan for a task that no recipe fits, checks it, and runs it. With planOnly true it only writes it.
engine: slartibartfast
category: authoring
