let () = Visited.main ()
