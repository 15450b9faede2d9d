# Written by `cargo xtask generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodelabelrules.earmark.dev
spec:
  group: earmark.dev
  names:
    kind: NodeLabelRule
    listKind: NodeLabelRuleList
    plural: nodelabelrules
    singular: nodelabelrule
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.matchedNodes
      name: Nodes
      type: integer
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .status.observedGeneration
      name: Observed
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: >-
          Sets labels, annotations and taints on the nodes that it matches, and takes
          them back when it no longer does.
        properties:
          spec:
            nullable: true
            properties:
              annotations:
                additionalProperties:
                  maxLength: 32768
                  type: string
                description: They take the same variables as labels. $${ stands for a plain ${.
                maxProperties: 64
                nullable: true
                type: object
                x-kubernetes-validations:
                - message: a key is not a valid key
                  messageExpression: "'%s is not a valid key'.format([self.filter(key, !(key.matches(r'^(([a-z0-9]|\\$\\{(name|pool)\\})(([-a-z0-9]|\\$\\{(name|pool)\\})*([a-z0-9]|\\$\\{(name|pool)\\}))?(\\.([a-z0-9]|\\$\\{(name|pool)\\})(([-a-z0-9]|\\$\\{(name|pool)\\})*([a-z0-9]|\\$\\{(name|pool)\\}))?)*/)?([A-Za-z0-9]|\\$\\{(name|pool)\\})(([-\\w.]|\\$\\{(name|pool)\\}){0,61}([A-Za-z0-9]|\\$\\{(name|pool)\\}))?$')))[0]])"
                  rule: >-
                    self.all(key,
                    key.matches(r'^(([a-z0-9]|\$\{(name|pool)\})(([-a-z0-9]|\$\{(name|pool)\})*([a-z0-9]|\$\{(name|pool)\}))?(\.([a-z0-9]|\$\{(name|pool)\})(([-a-z0-9]|\$\{(name|pool)\})*([a-z0-9]|\$\{(name|pool)\}))?)*/)?([A-Za-z0-9]|\$\{(name|pool)\})(([-\w.]|\$\{(name|pool)\}){0,61}([A-Za-z0-9]|\$\{(name|pool)\}))?$'))
                - message: a key is refused, as a malformed value would stop nodes from joining
                  messageExpression: "'%s is refused, as a malformed value would stop nodes from joining'.format([self.filter(key, !(!key.startsWith('scheduler.alpha.kubernetes.io/')))[0]])"
                  rule: self.all(key, !key.startsWith('scheduler.alpha.kubernetes.io/'))
                - message: a key is where Earmark keeps a ledger
                  messageExpression: "'%s is where Earmark keeps a ledger'.format([self.filter(key, !(!key.startsWith('earmark.dev/applied')))[0]])"
                  rule: self.all(key, !key.startsWith('earmark.dev/applied'))
              labels:
                additionalProperties:
                  maxLength: 512
                  type: string
                  x-kubernetes-validations:
                  - message: >-
                      must be at most 63 letters, digits, '-', '_' and '.', with a letter or digit at
                      each end; the variables are ${name}, ${pool} and ${label:KEY}
                    rule: >-
                      self.matches(r'^(([A-Za-z0-9]|\$\{(name|pool|label:[-\w./]+)\})(([-\w.]|\$\{(name|pool|label:[-\w./]+)\}){0,61}([A-Za-z0-9]|\$\{(name|pool|label:[-\w./]+)\}))?)?$')
                description: Keys and values may hold ${name} and ${pool}, and values also ${label:KEY}.
                maxProperties: 256
                nullable: true
                type: object
                x-kubernetes-validations:
                - message: a key is not a valid key
                  messageExpression: "'%s is not a valid key'.format([self.filter(key, !(key.matches(r'^(([a-z0-9]|\\$\\{(name|pool)\\})(([-a-z0-9]|\\$\\{(name|pool)\\})*([a-z0-9]|\\$\\{(name|pool)\\}))?(\\.([a-z0-9]|\\$\\{(name|pool)\\})(([-a-z0-9]|\\$\\{(name|pool)\\})*([a-z0-9]|\\$\\{(name|pool)\\}))?)*/)?([A-Za-z0-9]|\\$\\{(name|pool)\\})(([-\\w.]|\\$\\{(name|pool)\\}){0,61}([A-Za-z0-9]|\\$\\{(name|pool)\\}))?$')))[0]])"
                  rule: >-
                    self.all(key,
                    key.matches(r'^(([a-z0-9]|\$\{(name|pool)\})(([-a-z0-9]|\$\{(name|pool)\})*([a-z0-9]|\$\{(name|pool)\}))?(\.([a-z0-9]|\$\{(name|pool)\})(([-a-z0-9]|\$\{(name|pool)\})*([a-z0-9]|\$\{(name|pool)\}))?)*/)?([A-Za-z0-9]|\$\{(name|pool)\})(([-\w.]|\$\{(name|pool)\}){0,61}([A-Za-z0-9]|\$\{(name|pool)\}))?$'))
              match:
                description: Every field that is given must hold. With none, the rule is for all nodes.
                nullable: true
                properties:
                  names:
                    description: Regular expressions, of which one must match the node's whole name.
                    items:
                      maxLength: 1024
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a regular expression, such as gpu-.*
                        rule: "''.matches(self) in [true, false]"
                    maxItems: 1024
                    minItems: 1
                    type: array
                  pools:
                    description: Names, of which one must be the node's pool.
                    items:
                      pattern: ^([A-Za-z0-9])(([-\w.]){0,61}([A-Za-z0-9]))?$
                      type: string
                    minItems: 1
                    type: array
                  selector:
                    description: A label selector. It does not see the labels that rules wrote.
                    properties:
                      matchExpressions:
                        items:
                          properties:
                            key:
                              maxLength: 317
                              pattern: >-
                                ^(([a-z0-9])(([-a-z0-9])*([a-z0-9]))?(\.([a-z0-9])(([-a-z0-9])*([a-z0-9]))?)*/)?([A-Za-z0-9])(([-\w.]){0,61}([A-Za-z0-9]))?$
                              type: string
                            operator:
                              enum:
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              type: string
                            values:
                              items:
                                pattern: ^(([A-Za-z0-9])(([-\w.]){0,61}([A-Za-z0-9]))?)?$
                                type: string
                              type: array
                          required:
                          - key
                          - operator
                          type: object
                          x-kubernetes-validations:
                          - message: In and NotIn need values, and Exists and DoesNotExist take none
                            rule: >-
                              (self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) >
                              0)
                        maxItems: 64
                        type: array
                      matchLabels:
                        additionalProperties:
                          pattern: ^(([A-Za-z0-9])(([-\w.]){0,61}([A-Za-z0-9]))?)?$
                          type: string
                        maxProperties: 64
                        type: object
                        x-kubernetes-validations:
                        - message: a key is not a valid key
                          messageExpression: "'%s is not a valid key'.format([self.filter(key, !(key.matches(r'^(([a-z0-9])(([-a-z0-9])*([a-z0-9]))?(\\.([a-z0-9])(([-a-z0-9])*([a-z0-9]))?)*/)?([A-Za-z0-9])(([-\\w.]){0,61}([A-Za-z0-9]))?$')))[0]])"
                          rule: >-
                            self.all(key,
                            key.matches(r'^(([a-z0-9])(([-a-z0-9])*([a-z0-9]))?(\.([a-z0-9])(([-a-z0-9])*([a-z0-9]))?)*/)?([A-Za-z0-9])(([-\w.]){0,61}([A-Za-z0-9]))?$'))
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              priority:
                default: 0
                description: Of two rules that set one key, the higher priority wins.
                format: int32
                type: integer
              taints:
                description: >-
                  They take the same variables as labels, and merge with the node's by key and
                  effect.
                items:
                  properties:
                    effect:
                      description: NoExecute evicts running Pods, so it needs the setting nodes.allowNoExecute.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      maxLength: 317
                      pattern: >-
                        ^(([a-z0-9]|\$\{(name|pool)\})(([-a-z0-9]|\$\{(name|pool)\})*([a-z0-9]|\$\{(name|pool)\}))?(\.([a-z0-9]|\$\{(name|pool)\})(([-a-z0-9]|\$\{(name|pool)\})*([a-z0-9]|\$\{(name|pool)\}))?)*/)?([A-Za-z0-9]|\$\{(name|pool)\})(([-\w.]|\$\{(name|pool)\}){0,61}([A-Za-z0-9]|\$\{(name|pool)\}))?$
                      type: string
                    value:
                      maxLength: 512
                      type: string
                      x-kubernetes-validations:
                      - message: >-
                          must be at most 63 letters, digits, '-', '_' and '.', with a letter or digit at
                          each end; the variables are ${name}, ${pool} and ${label:KEY}
                        rule: >-
                          self.matches(r'^(([A-Za-z0-9]|\$\{(name|pool|label:[-\w./]+)\})(([-\w.]|\$\{(name|pool|label:[-\w./]+)\}){0,61}([A-Za-z0-9]|\$\{(name|pool|label:[-\w./]+)\}))?)?$')
                  required:
                  - key
                  - effect
                  type: object
                maxItems: 64
                nullable: true
                type: array
                x-kubernetes-list-map-keys:
                - key
                - effect
                x-kubernetes-list-type: map
            type: object
          status:
            properties:
              conditions:
                description: >-
                  Ready is False, with the reasons, when an entry is invalid, loses a conflict,
                  or is refused by a node.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      description: The generation that was judged.
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              matchedNodes:
                description: How many nodes the rule applies to.
                type: integer
              observedGeneration:
                description: The generation that was judged.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
