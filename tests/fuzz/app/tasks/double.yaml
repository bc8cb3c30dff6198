inputs: {n: long}
outputs: {twice: long}
result: {twice: = $n * 2}
