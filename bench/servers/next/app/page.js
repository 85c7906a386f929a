const articles = Array.from({ length: 20 }, (_, index) => ({ name: `Article ${index + 1}`, price: 3 * index + 2 }))

export default function Catalogue() {
  return (
    <main>
      <h1>Catalogue</h1>
      <ul>
        {articles.map(({ name, price }) => (
          <li key={name}>{`${name}: ${price} euros`}</li>
        ))}
      </ul>
    </main>
  )
}
