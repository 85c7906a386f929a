var builder = WebApplication.CreateSlimBuilder();
builder.Logging.ClearProviders();
var app = builder.Build();

string[] greetings = ["Hello, World.", "Hello, World!"];
var greeted = 0L;
app.MapGet("/", () => Results.Text(greetings[Interlocked.Increment(ref greeted) % 2]));
app.Run($"http://127.0.0.1:{Environment.GetEnvironmentVariable("PORT")}");
