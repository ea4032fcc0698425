---
# Another role imports this file to get this one's variables, at no cost in tasks.
[]
