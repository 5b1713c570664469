# `towel test` plays these against announce.yaml, with no model and no waiting;
# see docs/testing-plans.md.
- name: an approved draft is filed
  goal: The VPN moves
  steps:
    - { reply: The VPN moves on Monday., sees: The VPN moves }
    - { answer: yes, sees: on Monday }
  expect: { outcome: done, path: [draft, file] }

- name: a rejected draft is not
  goal: The VPN moves
  steps:
    - reply: The VPN moves on Monday.
    - { answer: no, reason: It is Tuesday }
  expect: { outcome: rejected, path: [draft] }

- name: silence is no approval
  goal: The VPN moves
  steps:
    - reply: The VPN moves on Monday.
    - wait: 25h
  expect: { outcome: failed, path: [draft] }
