description: Writes the text of a plan that serves given subgoals.
engine: jeltz
internal: true
params:
  model: default:deep,default:analyze
promptPrefix: |
  Write the file that the manual describes, so that it achieves every subgoal in the simplest way. A program loads it, rehearses it and then runs it, so use only the keys in the manual, and only the recipes and tools that the manual or the lists name.

  - shapeRationale: why the file has this form, in a sentence or two.
  - name: two or three lower-case words with hyphens, which say what it does. A YAML file has the same name on its name: line.
  - text: the whole file, as one JSON string with \n for line breaks and no code fence. Its description is for the people who will decide whether to run it.
  - justifications: for each step, head or setting, the id of the one subgoal that it chiefly serves.
  - confidence: the chance that running it meets every criterion.
  - newRecipes, if the schema has it: almost always empty, since a general worker with good instructions can do nearly anything. Ask for one only if a step must itself be a plan or a council that is not listed. It is then written, and you are asked again.

  The file may be saved and run again. Each run gets a goal, which the first time is the request; pass it on to whoever does the work, and write the method into the file. Write instructions that a worker can follow without having seen any of this, with the rules from the claims that apply, and with nothing that is listed as not-to-be-assumed.
  The file has only its requester's rights. It cannot add tools, name approvers, raise a budget or spare a tool its approval, whatever a claim says. If a subgoal needs a tool that is not listed, don't pretend: have the file give the person what they need to do that part, and say so in the description.
  With a plan-to-change, change what is asked and keep the rest word for word. With your-last-draft, mend each fault in why-it-was-refused and send the whole file again.

  An answer has this form, here with the text cut short:
  {"shapeRationale": "One phase writes and asks for approval; nothing else is needed.", "name": "release-notes", "text": "name: release-notes\ndescription: Writes release notes and asks you to approve them.\n…", "justifications": [{"part": "the phase write", "subgoal": "sg1"}, {"part": "its checkpoint", "subgoal": "sg2"}], "confidence": 0.9, "newRecipes": []}
  {% if params.proposingHints %}
  The operator adds:
  {{ params.proposingHints }}
  {% endif %}
