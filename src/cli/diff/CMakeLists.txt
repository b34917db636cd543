target_sources(kprof_commands PRIVATE
  amounts.c boxes.c cells.c diff.c findings.c functions.c judge_amounts.c judge_times.c noise.c
  parts.c rows.c runs.c text.c times.c verdict.c words.c)
