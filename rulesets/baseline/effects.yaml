# Added to the effects that a team gives its tools, so calling `db.drop` a `read` does not excuse it.
tools:
  "*delete*": {effect: destructive}
  "*destroy*": {effect: destructive}
  "*drop*": {effect: destructive}
  "*publish*": {effect: send}
  "*send*": {effect: send}
