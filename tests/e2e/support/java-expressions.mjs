// Random Java expressions for the frame in tests/e2e/java/Expressions.java.
import { randomFrom } from './programs.mjs';

const forms = (text) => text.trim().split(/\s*(?:\n| {2,})\s*/);

// In a form, `#name` stands for any form of that kind. A kind's `leaves` end the recursion.
const KINDS = {
  // A primitive that is an int or narrower.
  int: {
    leaves: forms(String.raw`
      b  s  c  i  zero  0  1  31  33  65  128  70000  0x7fffffff  0x80000000  0b101  017  1_000
      'A'  '\n'  '\u00e9'  '\377'  SMALL  COMPUTED  MARK  Named.MARK  Byte.MAX_VALUE  Late.CONSTANT
      Integer.MIN_VALUE  -2147483648  level  this.level  Expressions.this.level  captured  hidden
      base.hidden  super.hidden  absent.hidden  ((Base) derived).hidden  ints.length  Late.value
      bases.get(0).hidden  grid[1].length  (int) object  (char) boxedChar  java.sql.Types.DATE`),
    forms: forms(`
      #Int #arithmetic #Int  #Int #arithmetic #Int #arithmetic #Int  #Int #bits #Int #bits #Int
      #Int #shift #Whole  #Int #arithmetic #Int #shift #Int  -#Int  ~#Int  +#Int  - -#Int
      (byte) #number  (short) #number  (char) #number  (int) #number  (int) -#Number
      #Truth ? #int : #Int  #Truth ? #Int : #int  ints[#Int]  ints[#Int & 1]  #string.length()
      Math.abs(#Int)  floorMod(#Int, 7)  #string.indexOf(#Int)  new int[] {#Int, #Int,}[1]
      new byte[#Int & 3].length  Integer.compare(#Int, #Int)  chars.clone()[#Int & 1]`),
  },
  Int: {
    leaves: forms(`#int  #int  #int  #box`),
    forms: forms(`#int  #int  #int  #Truth ? #box : #box`),
  },
  box: {
    leaves: forms(`
      boxed  twin  boxedByte  boxedChar  numbers.get(1)  table.get("k").get(0)  pair.second()
      pair.second  Integer.valueOf(7)  (Integer) object  (Short) s  none`),
  },
  whole: {
    leaves: forms(`#int  #int  l  1L  64L  Long.MIN_VALUE  0xffffffffL  secret  grid[1][0]`),
    forms: forms(`
      #int  #Whole #arithmetic #Whole  #Whole #bits #Whole #arithmetic #Whole  -#Whole  ~#Whole
      #Whole #shift #Whole  (long) #number  (long) #Int  #Truth ? #whole : #Whole
      Math.max(#whole, #whole)  new Inner(#Whole).sum  Math.round(#number)`),
  },
  Whole: { leaves: forms(`#whole  #Int  boxedLong`), forms: forms(`#whole  #Int`) },
  number: {
    leaves: forms(`
      #whole  f  d  nan  0.0  -0.0  .5f  1e10  2e23  1e-3  3.4e38f  0x1p-44  16777217f  1d
      Double.MIN_VALUE  Float.NaN  Math.PI  derived.hidden  derived.self().hidden`),
    forms: forms(`
      #whole  #Number #arithmetic #Number  #Number #arithmetic #Number #arithmetic #Number  -#Number
      (float) #number  (double) #Number  #Truth ? #number : #Number  #Truth ? #Number : #number
      #Truth ? #number : #Truth ? #Number : #Number  Math.min(#number, #number)  Math.abs(#Number)`),
  },
  Number: {
    leaves: forms(`#number  #number  #Whole  boxedDouble  box.item  box.all.get(0)`),
    forms: forms(`#number  #number  #Whole`),
  },
  Truth: {
    leaves: forms(`
      yes  no  true  false  boxedYes  boxed == twin  boxed == 1000  text == "hi"  copy == "hi"
      text == "h" + 'i'  GREETING == text  Size.M == Size.valueOf("M")  (Integer) 5 == object`),
    forms: forms(`
      #Number #order #Number  #number #equality #Number  #Truth #logic #Truth  !#Truth
      #Truth #logic #Truth #logic #Truth  #Int #order #Int #equality !#Truth  #string #equality #string
      (Object) #Any instanceof #class  #Truth ? #Truth : #Truth  #string.equals(#Any)
      Objects.equals(#Any, #Any)  (boolean) #Truth`),
  },
  string: {
    leaves: forms(String.raw`
      text  copy  nothing  GREETING  ""  "h"  "é😀\0"  "\"\\\t\u0041"  words[1]  (String) word
      base.origin  derived.origin  absent.origin  base.kind()  absent.kind()  Derived.kind()  who()
      base.who()  super.who()  label()  pair.first()  Size.L.name()  String.valueOf(chars)  pick(b, b)
      sort(numbers)  sort(Arrays.asList(words))  total()  total(ints)  int[][].class.getName()
      Map.Entry.class.getName()  void.class.toString()  pick(text, words)  pick(text, (Object) words)
      java.time.Duration.ofSeconds(90).toString()  new StringJoiner("-").add("j").toString()`),
    forms: forms(`
      #string + #Printable  #Printable + #string  #Number + #Number + #string  #string + #Number + #Number
      #Truth ? #string : #string  pick(#Any)  pick(#Any, #Printable)  pick(#Any, #Any, #Any)
      total(#Number, #number)  String.valueOf(#Printable)  String.format("%s|%s", #Printable, #Printable)
      new StringBuilder().append(#Printable).toString()  new String(new char[] {65, c, (char) #number})
      #string.substring(#Int)  show(#Any)  new BigDecimal(#whole).toString()`),
  },
  object: {
    leaves: forms(`
      object  word  builder  base  derived  absent  base.self()  derived.self()  things.get(0)  Size.M
      bases.get(0)  numbers  pair  (Base) derived  (Derived) base  (Number) word  (CharSequence) text
      new Derived()  String.class  new ArrayList<>(numbers).get(0)  Optional.of(c).get()
      Collections.max(numbers)  table.entrySet().iterator().next().getValue()  (Base) null`),
    forms: forms(`
      (Object) #Printable  (Object) (#Truth ? #Printable : #Printable)  #Truth ? #object : null
      #Truth ? base : derived  #Truth ? #string : builder  Arrays.asList(#Printable, #Printable)
      new Pair<>(#Number, #string).first()  List.<Object>of(#number).get(0)  new Box<>(#box.hashCode()).item`),
  },
  array: {
    leaves: forms(`ints  chars  grid  words  words.clone()  new int[2][]  new String[1][2]`),
    forms: forms(`
      new long[] {#Whole, #Whole}  new double[][] {{#Number}, {}, null}  new Object[] {#Any}
      new Byte[] {1, SMALL}  new boolean[#Int % 3]  new CharSequence[] {#string, builder}`),
  },
  Printable: { leaves: forms(`#Number  #Int  #Truth  #string  #object`) },
  Any: { leaves: forms(`#Printable  #Printable  #Printable  #array  same(#Printable)`) },
  class: {
    words: forms(
      `String  Number  Comparable<?>  Named  Derived  Object[]  int[]  java.util.RandomAccess`,
    ),
  },
  arithmetic: { words: forms(`+  -  *  /  %`) },
  bits: { words: forms(`&  |  ^`) },
  shift: { words: forms(`<<  >>  >>>`) },
  order: { words: forms(`<  <=  >  >=`) },
  equality: { words: forms(`==  !=`) },
  logic: { words: forms(`&&  ||  &  |  ^  ==`) },
};

/** What a random expression seldom or never has. */
export const RARE_EXPRESSIONS = [
  'word instanceof String w && w.length() > 3 ? w : "short"',
  '"""\n    two \n      lines\\\n    \\s"""',
  '\\u0069 /* five */ + 1',
  'Expressions.this.new Inner(2).sum',
  'yes ? c : SMALL',
  'yes ? c : COMPUTED',
  'yes ? null : 0',
  'pick(yes ? boxed : null, 1)',
  'pick(yes ? same(boxed) : null, 1)',
  'no ? new Box<>(i).item : null',
  'yes ? none : 0',
  'no ? numbers.get(0) : 1.0f',
  'yes ? things.get(0) : 1.0f',
];

export function randomExpressions(seed, count) {
  const { below } = randomFrom(seed);
  const choose = (list) => list[below(list.length)];
  const make = (name, depth) => {
    const kind = KINDS[name];
    if (kind.words) return choose(kind.words);
    const form = choose(kind.forms && depth > 0 && below(5) ? kind.forms : kind.leaves);
    if (/^#\w+$/.test(form)) return make(form.slice(1), depth);
    const text = form.replace(/#(\w+)/g, (_, inner) => make(inner, depth - 1));
    return /^[\w.]+$/.test(text) ? text : `(${text})`;
  };
  return Array.from({ length: count }, (_, i) => make('Any', 1 + (i % 3)));
}
