let () =
  Visited.plugin_work :=
    fun count ->
      for i = 1 to count do
        ignore (Sys.opaque_identity (i, i)) (* @pair *)
      done
