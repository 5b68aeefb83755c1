grep -q '[0-9]' answer.txt
