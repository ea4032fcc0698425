---
# Another role imports this file to get the server's name and handlers, at no cost in tasks.
[]
