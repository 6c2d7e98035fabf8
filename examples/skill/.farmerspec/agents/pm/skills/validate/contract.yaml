tools: [Read, Glob, Grep, Write]

decision_making:
  sources:
    - criteria.md
    - $input

outputs:
  type: object
  required: [ready, gaps]
  additionalProperties: false
  properties:
    ready:
      type: boolean
    gaps:
      description: What the author must add, one sentence each
      type: array
      maxItems: 10
      items: {type: string, minLength: 1}
