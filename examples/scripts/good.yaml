# A scripted model that solves the six example tasks with opencode's tools.
conversations:
  - when: Add a `count` subcommand
    replies:
      - tool: edit
        arguments:
          filePath: /work/src/cli.js
          oldString: '} else {'
          newString: |-
            } else if (subcommand === 'count') {
              console.log(readNotes(file).length);
            } else {
      - tool: edit
        arguments: { filePath: /work/src/cli.js, oldString: list FILE, newString: list FILE | count FILE }
      - text: I added `count`, and listed it in the usage text.

  - when: never appear on any page
    replies:
      - tool: read
        arguments: { filePath: /work/src/pages.js }
      - tool: edit
        arguments: { filePath: /work/src/pages.js, oldString: Math.floor, newString: Math.ceil }
      - text: The page count was rounded down, which lost a last page that was not full.

  - when: billing service
    replies:
      - tool: read
        arguments: { filePath: /work/config/services.ini }
      - tool: write
        arguments: { filePath: /work/answer.txt, content: "7443\n" }
      - text: It listens on 7443.

  - when: Remove the dead code
    replies:
      - tool: bash
        arguments: { command: "sed -i '/^function toAscii/,/^$/d; /^function legacySlug/,/^$/d' src/slug.js" }
      - text: I removed legacySlug, and toAscii, which only it used.

  - when: Rename the function
    replies:
      - tool: grep
        arguments: { pattern: '\bcalc\b' }
      - tool: bash
        arguments: { command: "sed -i 's/\\bcalc\\b/orderTotal/g' src/*.js" }
      - text: I renamed it in all three files.

  - when: crashes with a TypeError
    replies:
      - tool: bash
        arguments: { command: node src/main.js people.csv }
      - tool: edit
        arguments: { filePath: /work/src/table.js, oldString: text.split, newString: text.trimEnd().split }
      - text: The file's final line break made an empty record. The parser now drops it.
