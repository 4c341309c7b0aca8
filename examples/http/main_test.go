package main

func Example() {
	main()
	// Output:
	// got 5 bytes
	// got 5242880 bytes
}
