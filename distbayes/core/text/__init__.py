"""Text and list columns as bags of tokens: splitting them, counting the tokens, and scoring by those counts."""
