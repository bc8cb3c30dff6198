"""write.py PROGRAM FOLDER: writes the man page and the shells' completions there, from the program's own help."""

import os
import sys
import time
from pathlib import Path

import completion
import man_page
from commands import output_of, read

program, folder = sys.argv[1:]
root = read(program)
date = time.strftime("%Y-%m-%d", time.gmtime(float(os.environ.get("SOURCE_DATE_EPOCH", time.time()))))
Path(folder, "lather.1").write_text(man_page.text_of(root, output_of(program, "--version").strip(), date))
Path(folder, "lather.bash").write_text(completion.bash(root))
Path(folder, "lather.zsh").write_text(completion.zsh(root))
Path(folder, "lather.fish").write_text(completion.fish(root))
