module honeyfarm

go 1.26.8
