owners:
  inherit: [cost]
  sticky: yes
  aliases: {a: b, b: c}
  helm: {groupValue: a.b, serviceValue: ~, groupKey: "team"}
  rules:
    - &rule
      name: 'a.*'
      supportGroup: a
      labels: {cost: 010}
    - <<: *rule
      selector: {matchExpressions: [{key: a, operator: In, values: [b]}]}
