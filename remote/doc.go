// Package remote lets protoactor-go's actors talk between processes, over weft. It has the names
// and the behaviour of protoactor-go's own package remote, so a program moves by changing one import.
//
//	system := actor.NewActorSystem()
//	node := remote.NewRemote(system, remote.Configure("127.0.0.1", 8080))
//	node.Start()
//	defer node.Shutdown(true)
//	system.Root.Send(actor.NewPID("127.0.0.1:8081", "printer"), message)
//
// One sender's messages to one PID arrive in order, and at most once. A node or an actor that
// falls behind makes its senders wait, or yields dead letters: see [WithBackPressure].
package remote
