let () =
  for _ = 1 to 1_000_000 do
    Watcher.watch ()
  done
